"""Captures are input: missing, cut, damaged, newer and oversized ones, and the files we write."""

import json
import os
import resource
import stat
import struct

import pytest
from support.captures import (
    EVENTS,
    HEADER,
    SECOND,
    Capture,
    chunk,
    forked_job,
    record,
    tensor_run,
    training_run,
)
from support.harness import BUILD, GIB, MIB, TESTS, execute, gpumemtrace, program, read_report
from support.tools import fixed_layout


def small_capture(pid=100, size=MIB, **process):
    capture = Capture(pid, **process)
    capture.space("host").change(SECOND, capture.line("load"), size)
    return capture


def json_report(directory, **options):
    return gpumemtrace("report", "--format", "json", directory, **options)


def capped():
    resource.setrlimit(resource.RLIMIT_AS, (256 * MIB, 256 * MIB))


def test_a_missing_or_empty_run_names_the_cause(tmp_path):
    for path, cause in ((tmp_path / "absent", "No such file"), (tmp_path, "holds no captures")):
        result = gpumemtrace("report", path)
        assert (result.returncode, result.stdout) == (2, "")
        assert cause in result.stderr
        assert str(path) in result.stderr


def test_the_usual_mistakes_get_their_remedy(tmp_path):
    small_capture().write(tmp_path / "gpumemtrace.app.100")
    for arguments, remedy in ((("report", tmp_path), "gpumemtrace.app.100"), (("./app",), '"run"')):
        result = gpumemtrace(*arguments)
        assert (result.returncode, result.stdout) == (2, "")
        assert remedy in result.stderr


def test_a_capture_cut_at_any_byte_gives_its_whole_updates(tmp_path):
    first = small_capture().encode(status=None)
    whole = first + chunk(record("progress", time_ns=20 * SECOND))
    for length in range(len(whole)):
        (tmp_path / "a.gmt").write_bytes(whole[:length])
        result = json_report(tmp_path)
        if length < len(first):
            assert result.returncode == 2
            assert "a.gmt is empty or cut short" in result.stderr
            continue
        (process,) = json.loads(result.stdout)["processes"]
        assert (result.returncode, process["end_ns"]) == (0, 10 * SECOND)
        assert (process["spaces"][0]["peak_bytes"], process["complete"]) == (MIB, False)
        assert ("a.gmt is truncated" in result.stderr) == (length > len(first))


def test_no_changed_byte_goes_unnoticed_or_hides_another_capture(tmp_path):
    small_capture(200).write(tmp_path)
    whole = small_capture().encode()
    for place in range(len(whole)):
        damaged = bytearray(whole)
        damaged[place] ^= 0x10
        (tmp_path / "bad.gmt").write_bytes(damaged)
        result = json_report(tmp_path)
        assert result.returncode == 2
        assert "bad.gmt" in result.stderr
        assert 200 in [process["pid"] for process in json.loads(result.stdout)["processes"]]


def deep_stack():
    frames = b"".join(record("frame", caller=number, location=1) for number in range(1, 5000))
    return chunk(frames)


def tensor_table(**tensor):
    return chunk(record("tensor_table") + record("tensor", **tensor))


REFUSED = {
    "newer than the 1": lambda good: good[:8] + struct.pack("<I", 2) + good[12:],
    "lacks the magic number": lambda _: b"#!/bin/sh\necho hello\n",
    "does not begin with its process": lambda _: HEADER + chunk(record("progress")),
    "past the limit of 1073741824": lambda _: HEADER + chunk(b"", length=2**32 - 1),
    "site 1000000000000 is outside": lambda good: good + chunk(record("site", id=10**12)),
    "stack 99 is outside": lambda good: good + chunk(record("site", stack=99)),
    "caller 2 is outside": lambda good: good + chunk(record("frame", caller=2, location=1)),
    "do not add up": lambda good: good + chunk(record("site", live_bytes=5)),
    "frames in one stack than the limit": lambda good: good + deep_stack(),
    "has a text of": lambda good: good + chunk(record("note", text=bytes(2 * MIB))),
    "shape is malformed": lambda good: good + tensor_table(shape="[1], alert(1), [2]"),
    "which no pool has": lambda good: good + tensor_table(),
    "follows no search": lambda good: good + chunk(record("holder")),
    "is malformed": lambda good: good + chunk(b"\x04\x7f"),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_bad_capture_is_refused_by_name_under_a_memory_cap(tmp_path, cause):
    small_capture(200).write(tmp_path)
    (tmp_path / "bad.gmt").write_bytes(REFUSED[cause](small_capture().encode()))
    result = json_report(tmp_path, preexec_fn=capped)
    assert result.returncode == 2
    (message,) = result.stderr.splitlines()
    assert "bad.gmt" in message
    assert cause in message
    assert [process["pid"] for process in json.loads(result.stdout)["processes"]] == [200]


def test_a_chunk_larger_than_memory_is_refused(tmp_path):
    with (tmp_path / "bad.gmt").open("wb") as file:
        file.write(HEADER + chunk(b"", length=GIB))
        file.truncate(2 * GIB)
    result = json_report(tmp_path, preexec_fn=capped)
    assert result.returncode == 2
    assert "bad.gmt has a chunk of 1073741824 bytes, more than the memory" in result.stderr


def test_unknown_records_fields_and_files_are_passed_over(tmp_path):
    note = record("note", text="still read")
    longer = bytes([note[0], note[1] + 2]) + note[2:] + b"\x05\x06"
    data = small_capture().encode() + chunk(b"\x7e\x02ab" + longer) + chunk(b"?", kind=9)
    (tmp_path / "a.gmt").write_bytes(data)
    (tmp_path / "a.gmt.tmp").write_bytes(b"half a rewrite")
    (process,) = read_report(tmp_path)["processes"]
    assert (process["notes"], process["complete"]) == (["still read"], True)


def test_links_and_pipes_are_not_read_as_captures(tmp_path):
    run = tmp_path / "run"
    small_capture().write(run)
    (run / "link.gmt").symlink_to(small_capture(200).write(tmp_path / "other"))
    os.mkfifo(run / "pipe.gmt")
    os.mkfifo(run / "names.tsv")
    result = json_report(run)
    assert result.returncode == 2
    assert "link.gmt is a symbolic link" in result.stderr
    assert "pipe.gmt is not a regular file" in result.stderr
    assert len(json.loads(result.stdout)["processes"]) == 1


def test_our_files_are_private_and_replace_links(profile, tmp_path):
    run = profile(program(TESTS / "report/programs/sites.cpp"))
    precious = tmp_path / "precious"
    precious.write_text("untouched")
    for name in ("report.txt", "names.tsv"):
        (run.directory / name).symlink_to(precious)
    run_id = read_report(run.directory)["run_id"]
    result = gpumemtrace("exit-report", run.directory, run_id, umask=0)
    assert gpumemtrace("report", "-o", tmp_path / "new", run.directory, umask=0).returncode == 0
    assert precious.read_text() == "untouched"
    assert (run.directory / "report.txt").read_text().split("\n")[0] == result.stderr.split("\n")[0]
    for path in (run.directory / "report.txt", run.directory / "names.tsv", tmp_path / "new"):
        assert path.lstat().st_mode == stat.S_IFREG | 0o600


def test_a_report_never_replaces_a_capture(tmp_path):
    small_capture().write(tmp_path)
    (capture,) = tmp_path.glob("*.gmt")
    content = capture.read_bytes()
    result = gpumemtrace("report", "-o", capture, tmp_path)
    assert (result.returncode, "not a capture's" in result.stderr) == (2, True)
    assert capture.read_bytes() == content


def test_a_report_that_cannot_be_written_says_so(tmp_path):
    small_capture().write(tmp_path)
    for place, cause in (("/dev/full", "No space left"), (tmp_path / "no/file", "No such file")):
        result = gpumemtrace("report", "-o", place, tmp_path)
        assert result.returncode == 2
        assert cause in result.stderr


def test_any_bytes_stay_text(tmp_path):
    odd = b'a"b\\c\n\x1b[31m</script>\xff\xc0\xaf\xed\xa0\x80\xc3\xa9\xc2\x9b'
    capture = Capture(command=("app", odd))
    capture.space("pool", -1, odd).change(SECOND, capture.stack((odd, odd, 1)), MIB)
    capture.add("note", text=odd)
    capture.write(tmp_path)
    process = json.loads(json_report(tmp_path).stdout.encode())["processes"][0]
    assert process["command"][1] == odd.decode(errors="replace")
    text = gpumemtrace("report", tmp_path).stdout
    assert all(line.isprintable() for line in text.split("\n"))
    assert 'a"b\\c\\x0a\\x1b[31m</script>\\xff' in text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--format", "xml"), "it takes text, json"),
        (("--space", "vram"), "pool:NAME"),
        (("--space", "pinned"), "this run has: host"),
        (("--top", "0"), "a whole number from 1"),
        (("--at", "noon"), "peak, end, oom"),
        (("--at", "oom"), "no out-of-memory"),
        (("--at", "1h"), "past the run's end, at 10.0s"),
        (("--pid", "5"), "has that pid"),
        (("--scope", "step"), "no scope with"),
        (("--run", "other"), "it has: run"),
        (("--sysroot", "/dev/null"), "a directory"),
        (("--colour",), "unknown option --colour"),
        (("extra",), "one run directory, not 2"),
    ],
)
def test_a_mistake_names_what_is_allowed(tmp_path, arguments, message):
    small_capture().write(tmp_path)
    result = gpumemtrace("report", *arguments, tmp_path)
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr


def test_a_first_update_of_several_chunks_counts_only_when_it_is_whole(tmp_path):
    small_capture().write(tmp_path)
    start = HEADER + chunk(Capture(200).parts[0])
    (tmp_path / "200.gmt").write_bytes(start + chunk(record("space", live_bytes=MIB)))
    result = json_report(tmp_path)
    assert result.returncode == 0 and "cut short before its first update" in result.stderr


def stale_capture(level):
    """Its one site shows 1 MiB, and its space this level, which is also its peak."""
    capture = small_capture(300)
    capture.stale = 1
    capture.add(
        "space", device=-1, live_bytes=level, live_blocks=3, total_bytes=level, allocations=3
    )
    capture.add("mark", epoch=2, time_ns=2 * SECOND, bytes=level, blocks=3)
    return capture


def test_stale_sites_may_add_up_to_less_than_their_space_but_not_to_more(tmp_path):
    stale_capture(5 * MIB).write(tmp_path, status=None)
    (process,) = read_report(tmp_path)["processes"]
    sites = {
        site["stack"][0]["function"]: (
            site["live_bytes"],
            site["bytes_at_peak"],
            site["allocations"],
        )
        for site in process["spaces"][0]["sites"]
    }
    assert sites == {"load": (MIB, MIB, 1), "[unsaved]": (4 * MIB, 4 * MIB, 2)}
    stale_capture(MIB - 1).write(tmp_path, status=None)
    result = json_report(tmp_path)
    assert result.returncode == 2 and "do not add up" in result.stderr


def write_log_with_a_gap(directory):
    """The gap hides one whole block, so what is left of the log still adds up."""
    capture = Capture(400)
    gpu, scratch = capture.gpu(), capture.line("scratch")
    for second, size in enumerate((MIB, GIB, -GIB, 2 * MIB), 1):
        gpu.change(second * SECOND, scratch, size)
    events, capture.events = capture.events, []
    data = capture.encode(status=None)
    for log, first, count in (0, 0, 4), (1, 0, 1), (1, 3, 1), (1, 4, 1):
        records = (events * 2)[first : first + count]
        numbers = record("event_range", log=log, first=first, count=count)
        data += chunk(b"".join([numbers, *records]), EVENTS)
    data += chunk(record("progress", time_ns=9 * SECOND, events_logged=4, log=1))
    directory.mkdir(exist_ok=True)
    (directory / "400.gmt").write_bytes(data)


def test_a_log_with_a_gap_is_listed_but_gives_no_figure(tmp_path):
    write_log_with_a_gap(tmp_path)
    result = gpumemtrace("report", "--format", "events", tmp_path)
    events = [json.loads(line) for line in result.stdout.splitlines()]
    assert [(e["bytes"], e.get("missing_before")) for e in events] == [(MIB, None), (2 * MIB, 2)]
    assert "holds 2 of 4 events" in result.stderr
    assert "1.0 GiB 100%" in gpumemtrace("report", "--at", "2.5s", tmp_path).stdout


def pooled_capture():
    """The training run with a record of each of the pools' types."""
    capture = training_run(300)
    pair, stack = {"pool_space": 1, "space": 0}, capture.line("keep")
    capture.add("oom_survivor", stack=stack, blocks=2, bytes=MIB, idle_bytes=9000 * MIB)
    capture.add("pool", space=1, reserved_bytes=72 << 30, reserved_peak_bytes=72 << 30)
    sizes = {"segment_bytes": 72 << 30, "claimed_bytes": 72 << 30, "used_bytes": 50 << 30}
    for mark in range(-1, 4):
        capture.add("backing", **pair, mark=mark, **sizes)
    capture.add("backing_site", **pair, site=1, bytes=72 << 30)
    capture.add("layout", time_ns=10 * SECOND)
    for segment, size in ((1, 72 << 30), (0, 20 << 30)):
        capture.add("layout_block", space=1, segment=segment, address=MIB, bytes=size, stack=stack)
    return capture


def test_a_short_seeded_fuzz_run_finds_nothing(tmp_path):
    corpus = tmp_path / "corpus"
    training_run().write(corpus, status=1)
    pooled_capture().write(corpus, status=1)
    tensor_run(400).write(corpus, status=1)
    small_capture(200, rank=1).write(corpus, status=None)
    stale_capture(5 * MIB).write(corpus, status=None)
    write_log_with_a_gap(corpus)
    for path in forked_job(tmp_path / "job").iterdir():
        path.rename(corpus / f"forked-{path.name}")
    fuzzer = BUILD / "fuzz" / "capture"
    options = ("-seed=1", "-runs=5000", "-timeout=60", f"-artifact_prefix={tmp_path}/")
    result = execute(
        *fixed_layout(), fuzzer, *options, corpus, env={"TMPDIR": tmp_path}, timeout=280
    )
    assert result.returncode == 0, result.stderr[-4000:]
    assert "Done 5000 runs" in result.stderr
