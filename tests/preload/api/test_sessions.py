"""Profiling and debugging sessions, and their files. The programs check the API's own answers."""

import signal
from pathlib import Path

from scenarios.compare import functions
from support.harness import execute, find_space, gpumemtrace, program, read_report, sites_in, total

PROGRAMS = Path(__file__).parent / "programs"


def window(path):
    (process,) = read_report(path)["processes"]
    return process


def test_the_file_is_a_capture_of_the_window(profile):
    run = profile(program(PROGRAMS / "sessions.c"), "overlapping")
    path = Path(run.stdout.strip())
    assert path.parent == run.directory
    assert "session" not in run.process

    process = window(path)
    host = find_space(process, "host")
    assert sum(site["bytes_at_peak"] for site in host["sites"]) == host["peak_bytes"] < 2_000_000
    assert total(host, "allocate_early", "bytes_at_peak") == 1_000_000
    assert total(host, "allocate_early", "allocations") == 0
    assert total(host, "allocate_briefly", "total_bytes") == 50_000
    assert sites_in(host, "allocate_briefly")[0]["stack"][0]["file"].endswith("sessions.c")

    assert process["session"]["name"] == "../first"
    (figures,) = process["session"]["spaces"]
    sizes = [(size["min_bytes"], size["allocations"]) for size in figures["sizes"]]
    assert sizes == [(256, 1), (4096, 10)]
    assert figures["short_lived_blocks"] == 10
    (kept,) = figures["still_live"]
    assert (kept["bytes"], functions(kept["stack"])[0]) == (300, "allocate_for_good")

    text = gpumemtrace("report", path).stdout
    assert 'profiling session "../first"' in text
    assert "allocate_for_good (sessions.c:" in text.split("still live: 300 B")[1]


def test_a_mapping_that_is_unmapped_in_parts(profile):
    profile(program(PROGRAMS / "sessions.c"), "mappings")


def test_sessions_of_several_threads_overlap(profile):
    run = profile(program(PROGRAMS / "sessions.c"), "threads")
    peaks = [window(path)["spaces"][0]["peak_bytes"] for path in run.directory.glob("*.gmts")]
    assert peaks == [200] * 4


def test_the_number_of_sessions_is_limited(profile):
    profile(program(PROGRAMS / "sessions.c"), "too_many")


def test_the_time_limit_closes_the_window(profile):
    process = window(profile(program(PROGRAMS / "sessions.c"), "time_limit").stdout.strip())
    assert process["session"]["reached_time_limit"]
    assert find_space(process, "pool")["live_bytes"] == 10


def test_only_operations_past_a_threshold_leave_a_file(profile):
    run = profile(program(PROGRAMS / "sessions.c"), "thresholds")
    assert len(list(run.directory.glob("*.gmts"))) == 3
    assert run.stderr == ""


def test_a_chosen_path_and_one_that_cannot_be_written(profile, tmp_path):
    run = profile(program(PROGRAMS / "sessions.c"), "paths")
    assert window(tmp_path / run.stdout.strip())["session"]["name"] == "chosen"


def test_debugging_finds_only_the_windows_errors_and_blocks(profile):
    *findings, path = profile(program(PROGRAMS / "sessions.c"), "findings").stdout.split("\n\n")
    findings = [finding.split(" ", 5) for finding in findings]
    assert [" ".join(finding[:5]) for finding in findings] == [
        "0 pool:p 0 500 1",
        "0 pool:p 0 64 1",
        "1 double_free 3 0 1",
        "2 pool:p 2 64 1",
    ]
    frames = [line.rsplit("+", 1) for line in findings[-1][5].splitlines()]
    assert "leak\n" in execute("addr2line", "-fie", frames[0][0], frames[0][1]).stdout

    process = window(path.strip())
    assert [error["kind"] for error in process["errors"]] == ["double_free"]
    assert "leak" in functions(process["session"]["spaces"][0]["still_live"][0]["stack"])


def test_the_trap_comes_once_inside_the_first_bad_call(profile):
    profile(program(PROGRAMS / "sessions.c"), "trap_handled")


def test_an_unhandled_trap_leaves_its_error_in_the_capture(profile):
    run = profile(
        "sh",
        "-c",
        'ulimit -c 0; exec "$0" trapped',
        program(PROGRAMS / "sessions.c"),
        status=-signal.SIGTRAP,
    )
    (error,) = run.report["processes"][-1]["errors"]
    assert "free_a_stranger" in functions(error["stack"])
