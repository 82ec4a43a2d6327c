"""--since, --at TIME and "Still growing"."""

import random
import subprocess
from pathlib import Path

import pytest
from sim.simulator import SIM, driver_flags
from support.captures import MS, SECOND, Capture
from support.harness import (
    GIB,
    MIB,
    environment,
    find_space,
    preloaded,
    program,
    read_report,
    sites_in,
    text_report,
)
from support.reports import section

PROGRAMS = Path(__file__).parent / "programs"
STEPS = 100
NOISE = random.Random(1)
# What a site holds after each step of 100 ms, in MiB.
SHAPES = {
    "leak": lambda step: step,
    "late_leak": lambda step: max(0, step - 70),
    "leak_in_batches": lambda step: step // 10 * 8,
    "leak_freed_at_shutdown": lambda step: step if step < 97 else 0,
    "leak_under_a_sawtooth": lambda step: step + step % 3 * 20,
    "leak_caught_inside_a_realloc": lambda step: step * (step != 80),
    "warm_up": lambda step: min(step, 30) * 10,
    "long_warm_up": lambda step: min(step, 65),
    "filling_cache": lambda step: int(1000 * (1 - 0.9**step)),
    "sawtooth": lambda step: step % 25,
    "noise": lambda _: NOISE.randrange(100),
    "one_late_step": lambda step: 500 * (step > 80),
    "gone_long_ago": lambda step: step if step < 60 else 0,
}


def shaped_run(directory, shape, kind="device", **form):
    capture = Capture()
    space = capture.gpu() if kind == "device" else capture.space(kind)
    space.change(MS, capture.line("weights"), 10 * GIB)
    held = 0
    for step in range(1, STEPS):
        wanted = SHAPES[shape](step) * MIB
        if wanted != held:
            space.change(step * 100 * MS, capture.line(shape), wanted - held)
        held = wanted
    capture.write(directory, **form)


def only_space(directory, *filters, kind="device"):
    return find_space(read_report(directory, *filters)["processes"][0], kind)


@pytest.mark.parametrize("shape", SHAPES)
def test_only_leaks_are_still_growing(tmp_path, shape):
    shaped_run(tmp_path, shape)
    growing = [site["stack"][0]["function"] for site in only_space(tmp_path)["growing"]]
    assert growing == ([shape] if "leak" in shape else [])


def test_a_short_stack_must_gain_much_to_be_still_growing(tmp_path):
    """It sums callers that may each have allocated once, as those of an import do."""
    capture = Capture()
    host = capture.space("host")
    gains = {
        capture.line("whole"): MIB // 10,
        capture.stack(("import", "/project/app.py", 1), "short"): MIB // 10,
        capture.stack(("leak", "/project/app.py", 2), "short"): MIB,
    }
    for step in range(1, STEPS):
        for stack, gain in gains.items():
            host.change(step * 100 * MS, stack, gain)
    capture.write(tmp_path)
    growing = only_space(tmp_path, kind="host")["growing"]
    assert [site["stack"][0]["function"] for site in growing] == ["leak", "whole"]


@pytest.mark.parametrize(("kind", "log"), [("device", True), ("device", False), ("host", True)])
def test_a_moment_and_the_growth_since(tmp_path, kind, log):
    shaped_run(tmp_path, "leak", kind, log=log)
    then = only_space(tmp_path, "--at", "2550ms", kind=kind)
    assert then["at"] == {"time_ns": 2550 * MS, "bytes": 10 * GIB + 25 * MIB, "omitted_bytes": 0}
    assert [site["bytes_at"] for site in then["sites"]] == [10 * GIB, 25 * MIB]
    since = only_space(tmp_path, "--since", "2550ms", "--at", "5050ms", kind=kind)
    assert [site["growth_bytes"] for site in since["sites"]] == [25 * MIB, 0]
    growth = section(text_report(tmp_path, "--since", "2550ms"), "Growth since")
    assert "+74.0 MiB +74 blocks leak (app.py:7)" in growth
    assert "weights" not in growth
    assert "+10.0 MiB/s" in section(text_report(tmp_path), "Still growing")


def test_a_site_missing_from_a_snapshot_is_not_taken_for_empty(tmp_path):
    capture = Capture()
    host = capture.space("host")
    host.change(SECOND, capture.line("small"), MIB)
    host.change(9 * SECOND, capture.line("late"), 5 * MIB)
    stretch = {"time_ns": SECOND, "until_ns": 9 * SECOND}
    capture.add("snapshot", **stretch, live_bytes=MIB, omitted_bytes=MIB)
    capture.write(tmp_path)
    sites = only_space(tmp_path, "--since", "5s", kind="host")["sites"]
    assert [site["growth_bytes"] for site in sites] == [4 * MIB, 0]
    assert "+4.0 MiB or more late" in section(text_report(tmp_path, "--since", "5s"), "Growth")


def test_a_real_servers_leak_is_found_live_and_finished(tmp_path):
    server = program(PROGRAMS / "server.c", *driver_flags())
    variables = environment(preloaded(tmp_path / "run", {"LD_LIBRARY_PATH": SIM}))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([server], env=variables, **pipes) as process:
        assert process.stdout.readline() == b"ready\n"
        live = read_report(tmp_path / "run")
    for report, ended in ((live, "running"), (read_report(tmp_path / "run"), "exit")):
        (only,) = report["processes"]
        growing = {"sites": find_space(only, "device")["growing"]}
        assert only["ended"] == ended
        assert sites_in(growing, "leak_result") == growing["sites"] != []


def replayed_history(space):
    """{time: {function: bytes}} for each moment on record."""
    held, moments = {}, {}
    for moment in space["history"]:
        for site, size, _blocks in moment["changes"]:
            held[space["sites"][site]["stack"][0]["function"]] = size
        moments[moment["time_ns"]] = dict(held)
    return moments


@pytest.mark.parametrize(("kind", "log"), [("device", True), ("device", False), ("host", True)])
def test_json_has_each_sites_history(tmp_path, kind, log):
    shaped_run(tmp_path, "sawtooth", kind, log=log)
    expected = {MS: {"weights": 10 * GIB}} | {
        step * 100 * MS: {"weights": 10 * GIB, "sawtooth": SHAPES["sawtooth"](step) * MIB}
        for step in range(1, STEPS - 1)
    }
    space = only_space(tmp_path, kind=kind)
    assert replayed_history(space) == expected
    assert [moment["bytes"] for moment in space["history"]] == [
        sum(held.values()) for held in expected.values()
    ]
    narrowed = replayed_history(only_space(tmp_path, "--ignore", "weights", kind=kind))
    assert narrowed[300 * MS] == {"sawtooth": 3 * MIB}


def test_a_site_that_drops_out_of_the_history_is_unknown(tmp_path):
    capture = Capture()
    host = capture.space("host")
    host.change(SECOND, capture.line("small"), MIB)
    host.change(2 * SECOND, capture.line("large"), 5 * MIB)
    stretch = {"time_ns": 2 * SECOND + 1, "until_ns": 9 * SECOND}
    capture.add("snapshot", **stretch, live_bytes=6 * MIB, omitted_bytes=MIB)
    capture.add("snapshot_site", site=1, bytes=5 * MIB, blocks=1)
    capture.write(tmp_path)
    assert replayed_history(only_space(tmp_path, kind="host")) == {
        SECOND: {"small": MIB},
        2 * SECOND + 1: {"small": None, "large": 5 * MIB},
    }
