"""check."""

import pytest
from sim.simulator import simulate
from support.captures import SECOND, Capture, training_run
from support.harness import GIB, MIB, gpumemtrace
from support.steps import step_line, steps_program, take_steps


def job(directory, kind="device", process=None, **ending):
    """Peaks at 5 GiB with `big`, then at 3 GiB without it, and keeps 1 MiB."""
    capture = Capture(**(process or {}))
    space = capture.gpu() if kind == "device" else capture.space(kind)
    changes = [("leak", MIB), ("big", 5 * GIB - MIB), ("big", MIB - 5 * GIB)]
    changes += [("later", 3 * GIB - MIB), ("later", MIB - 3 * GIB)]
    for second, (function, size) in enumerate(changes, 1):
        space.change(second * SECOND, capture.line(function), size)
    return capture.write(directory, **ending)


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (f"--max-peak device={5 * GIB}", 0, "Within budget"),
        (f"--max-peak device={5 * GIB - 1}", 1, "big (app.py:7)"),
        ("--max-peak device:0=5GB", 1, "Over budget: device:0 peak is 5.0 GiB"),
        ("--max-peak device=6G --max-live device=0", 1, "leak (app.py:7)"),
        ("--max-live device=1MiB", 0, "Within budget"),
        ("--max-live device=0 --ignore leak", 0, "Within budget"),
        ("--max-live device=0 --since 1500ms", 0, "growth"),
        ("--max-peak device=3G --ignore big", 0, "at most 3.0 GiB"),
        ("--max-peak device=2G --ignore big", 1, "peak is 3.0 GiB"),
        ("--max-peak device:1=1T", 2, "never seen; this run has: device:0"),
        ("--max-peak device=1 --max-peak pool:torch=1T", 2, "never seen"),
        ("", 2, "needs a budget"),
        ("--max-peak 5G", 2, "SPACE=SIZE"),
        ("--max-peak device=lots", 2, "SPACE=SIZE"),
        ("--max-peak device=1T --at end", 2, "--max-live only"),
    ],
)
def test_budgets(tmp_path, arguments, status, words):
    job(tmp_path)
    result = gpumemtrace("check", tmp_path, *arguments.split())
    assert result.returncode == status
    assert words in result.stdout + result.stderr


def test_a_budget_for_a_space_that_the_filter_leaves_out(tmp_path):
    job(tmp_path)
    job(tmp_path, "host", {"pid": 200})
    result = gpumemtrace("check", tmp_path, "--max-peak", "device=1T", "--space", "host")
    assert result.returncode == 2
    assert "--space leaves that space out" in result.stderr


def unobserved(directory):
    capture = Capture(200)
    capture.add("note", text="An allocator went unobserved.", unmeasured_kinds=1)
    capture.write(directory)


DOUBTS = {
    "killed": lambda run: Capture(200).write(run, signal=9),
    "no end": lambda run: Capture(200).write(run, status=None),
    "running": lambda run: Capture(200, start_realtime_ns=4 * 10**18).write(run, status=None),
    "truncated": lambda run: (run / "200.gmt").write_bytes(Capture(200).encode()[:-1]),
    "empty": lambda run: (run / "200.gmt").touch(),
    "corrupt": lambda run: (run / "200.gmt").write_bytes(b"not a capture at all"),
    "host off": lambda run: Capture(200, host_mode=2).write(run),
    "coarse samples": lambda run: Capture(200, host_mode=1, sample_bytes=GIB).write(run),
    "unobserved": unobserved,
}


@pytest.mark.parametrize("doubt", DOUBTS)
def test_check_never_passes_on_what_it_did_not_measure(tmp_path, doubt):
    job(tmp_path, "host")
    assert gpumemtrace("check", tmp_path, "--max-peak", "host=6G").returncode == 0
    DOUBTS[doubt](tmp_path)
    result = gpumemtrace("check", tmp_path, "--max-peak", "host=6G")
    assert (result.returncode, result.stdout) == (2, "")
    assert "cannot check host peak" in result.stderr


@pytest.mark.parametrize(
    ("steps", "status", "verdict"),
    [("weights=20480 status=1", 1, 2), ("weights=20480", 0, 0), ("status=1", 1, 0)],
)
def test_a_run_that_died_of_an_out_of_memory_cannot_pass(tmp_path, steps, status, verdict):
    run = take_steps(tmp_path, f"buffer=200 {steps}", status=status)
    result = gpumemtrace("check", run.directory, "--max-peak", "device=1GiB")
    assert result.returncode == verdict
    assert ("out of memory (cuMemAlloc asked for 20.0 GiB)" in result.stderr) == (verdict == 2)
    result = gpumemtrace("check", run.directory, "--max-peak", "device=199MiB")
    assert result.returncode == max(verdict, 1)
    assert step_line("buffer") in result.stdout


@pytest.mark.parametrize(("status", "verdict"), [(0, 0), (1, 2)])
def test_an_out_of_memory_can_fail_the_parent_instead(tmp_path, status, verdict):
    script = f"{steps_program()} buffer=1 weights=20480; exec sh -c 'exit {status}'"
    run = simulate(tmp_path, "sh", "-c", script, status=status)
    assert gpumemtrace("check", run.directory, "--max-peak", "device=1GiB").returncode == verdict


def test_many_doubts_do_not_crowd_out_a_breach(tmp_path):
    for pid in range(1, 20):
        Capture(pid).write(tmp_path, signal=9)
    job(tmp_path, process={"start": SECOND})
    result = gpumemtrace("check", tmp_path, "--max-peak", "device=1G")
    assert result.returncode == 2
    assert "big (app.py:7)" in result.stdout


def test_ignoring_the_peaks_holder_does_not_hide_a_later_high(tmp_path):
    job(tmp_path, "host")
    for budget, status in (("host=2G", 2), ("host=3G", 0), ("host=1k", 1)):
        result = gpumemtrace("check", tmp_path, "--max-peak", budget, "--ignore", "big")
        assert result.returncode == status


def test_each_process_and_scope_has_the_budget_to_itself(tmp_path):
    job(tmp_path / "two")
    job(tmp_path / "two", process={"pid": 200})
    assert gpumemtrace("check", tmp_path / "two", "--max-peak", "device=5G").returncode == 0
    training_run().write(tmp_path / "scoped")
    for budget, status in (("pool:torch=1G", 0), ("pool:torch=1023M", 1)):
        result = gpumemtrace("check", tmp_path / "scoped", "--scope=forward", "--max-live", budget)
        assert result.returncode == status
