"""The C API's header, scopes, pools and queries. The programs check the API's own answers."""

import errno
import json
from pathlib import Path

import pytest
from support.harness import (
    LIBRARY,
    ROOT,
    execute,
    gpumemtrace,
    preloaded,
    program,
    read_report,
)
from support.life import eventually, started
from support.tools import nvcc

PROGRAMS = Path(__file__).parent / "programs"
STRICT = ["-Wall", "-Wextra", "-Wshadow", "-Wconversion", "-Wcast-qual", "-pedantic", "-Werror"]


def by_path(process):
    return {scope["path"]: scope for scope in process["scopes"]}


@pytest.mark.parametrize("position", [["-fPIE", "-pie"], ["-fno-pie", "-no-pie"]], ids="".join)
@pytest.mark.parametrize(
    "compiler",
    [
        ["gcc", "-std=c99", "-O2", *STRICT],
        ["clang", "-std=c99", *STRICT],
        ["g++", "-x", "c++", "-std=c++11", "-Wold-style-cast", *STRICT],
        ["nvcc", "-x", "cu", "-Werror", "all-warnings"],
    ],
    ids=["c99", "clang", "c++11", "cuda"],
)
def test_the_header_works_with_and_without_the_preload(profile, tmp_path, compiler, position):
    if compiler[0] == "nvcc":
        compiler = [nvcc(), *compiler[1:]]
        position = ["-Xcompiler", ",".join(position)]
    binary = tmp_path / "portable"
    source = PROGRAMS / "portable.c"
    built = execute(*compiler, *position, f"-I{ROOT}/include", source, "-ldl", "-o", binary)
    assert (built.returncode, built.stderr) == (0, "")

    plain = execute(binary)
    assert (plain.stdout, plain.stderr) == (f"0 {-errno.ENOSYS} 1 1\n", "")
    run = profile(binary)
    assert run.stdout.startswith("1 0 1 1\n")
    assert "open scopes: 1\n" in run.stdout and "session:" not in run.stdout
    expected = {"loop": 4, "thrown": 1} if "-x" in compiler else {"loop": 2}
    counts = {path: scope["count"] for path, scope in by_path(run.process).items()}
    assert counts == {**expected, "last": 1}


def test_a_library_that_stays_out_reads_as_absent():
    """Behind libc it would see nothing, so it does not start."""
    result = execute(program(PROGRAMS / "portable.c"), env={"LD_PRELOAD": f"libc.so.6:{LIBRARY}"})
    assert result.stdout == f"0 {-errno.ENOSYS} 1 1\n"


def test_a_malloc_may_call_the_api(profile):
    assert execute(program(PROGRAMS / "own_malloc.c")).returncode == 0
    assert profile(program(PROGRAMS / "own_malloc.c")).space("pool")["live_bytes"] >= 100


def test_repeats_merge_and_an_inner_reset_spares_the_outer_peak(profile):
    run = profile(program(PROGRAMS / "scopes.c"), "nested")
    scopes = by_path(run.process)
    assert [(path, scope["count"]) for path, scope in scopes.items()] == [
        ("step", 2),
        ("step/forward", 2),
    ]
    assert scopes["step"]["usage"]["pool:p"] == {
        "peak_bytes": 2107,
        "peak_increase_bytes": 2000,
        "delta_bytes": 14,
    }
    assert scopes["step/forward"]["usage"]["pool:p"]["peak_increase_bytes"] == 7
    assert 'in "step/forward"' in gpumemtrace("report", run.directory).stdout


def test_info_logs_one_harmless_line(profile):
    (line,) = profile(program(PROGRAMS / "scopes.c"), "logged", host="off").stderr.splitlines()
    assert "\033" not in line and "label] " in line and "[2J%s: " in line
    assert line.endswith("pool:p -2.0 MiB, now 1.0 MiB, peak 5.0 MiB; pools hold 1.0 MiB")


def test_a_killed_run_shows_its_open_scopes(tmp_path):
    with started(program(PROGRAMS / "scopes.c"), "killed", env=preloaded(tmp_path)) as child:
        child.stdout.readline()
        eventually(lambda: '"pool:p"' in json.dumps(read_report(tmp_path)))
    (process,) = read_report(tmp_path)["processes"]
    assert by_path(process)["step"]["usage"]["pool:p"]["peak_bytes"] == 500
    text = gpumemtrace("report", "--space", "pool:p", tmp_path).stdout
    assert 'in "step/backward"' in text
    assert "backward" in gpumemtrace("report", "--format", "perfetto", tmp_path).stdout


def test_threads_overlap_without_nesting_in_each_other(profile):
    scopes = by_path(profile(program(PROGRAMS / "scopes.c"), "threads").process)
    assert {path: scope["count"] for path, scope in scopes.items()} == {
        "all": 1,
        **dict.fromkeys("abcd", 2000),
    }


def test_statistics_and_categories(profile):
    run = profile(program(PROGRAMS / "scopes.c"), "statistics")
    sites = run.space("pool", device=0)["sites"]
    assert {site["category"]: site["bytes_at_peak"] for site in sites} == {
        "parameter": 10,
        "gradient": 20,
    }


def test_an_untracked_space_is_refused_and_not_read_as_zero(profile):
    profile(program(PROGRAMS / "scopes.c"), "untracked_host", host="off")


@pytest.mark.parametrize("case", ["bad_arguments", "other_sizes"])
def test_misuse_gets_an_error_code(profile, case):
    assert profile(program(PROGRAMS / "scopes.c"), case).process["complete"]


def test_a_forked_child_starts_afresh(profile):
    parent, child = profile(program(PROGRAMS / "scopes.c"), "forked").report["processes"]
    assert (list(by_path(parent)), list(by_path(child))) == (["parent"], ["child"])
    assert child["errors"] == []


@pytest.mark.parametrize("label", ["step", "step %d"])
def test_a_million_scopes_keep_memory_and_the_capture_level(profile, label):
    run = profile(program(PROGRAMS / "scopes.c"), "million", label)
    assert int(run.stdout) < 2048, "KiB of growth; three bytes for each scope would be more"
    assert sum(path.stat().st_size for path in run.directory.glob("*.gmt")) < 2 << 20
    assert sum(scope["count"] for scope in run.process["scopes"]) == 1_000_000
