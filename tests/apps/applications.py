"""Runs an application as its user would, on the realistic simulator, and checks it by the ledger.

scripts/setup-apps installs the applications. One that is missing fails its tests.
"""

import time
from pathlib import Path

import pytest
from scenarios.compare import device_of, differences, shares
from sim.simulator import COST_OWNERS, simulate
from support.harness import MIB, execute, succeed
from support.resident import Held

PROGRAMS = Path(__file__).parent / "programs"

with_and_without_a_plant = pytest.mark.parametrize("planted", [0, 77 * MIB + 8])


def installed(path):
    assert path.exists(), f"{path} is missing; run scripts/setup-apps"
    return path


def run_application(folder, executable, *arguments, planted=0, gpu=None, **options):
    """The profiler has its default settings, but for the place of the run directory."""
    machine = {"profile": "realistic", "devices": 1, "hidden_bytes": planted, **(gpu or {})}
    return simulate(folder, installed(executable), *arguments, gpu=machine, report=None, **options)


def check_moment(moment, usage, owners):
    """`owners` are those of the application's blocks."""
    named = shares(moment)
    assert sum(named.pop(owner, 0) for owner in owners) == usage["blocks"]
    assert named == {
        COST_OWNERS[use]: size for use, size in usage.items() if size and use != "blocks"
    }
    assert moment["used_bytes"] == sum(usage.values())


def check_by_the_ledger(process, ledger, owners, planted):
    assert differences(process, ledger) == {}
    assert process["errors"] == []
    for ordinal, truth in enumerate(ledger["devices"]):
        device = device_of(process, ordinal)
        check_moment(device, truth["usage_at_peak"], owners)
        check_moment(device["at_end"], truth["usage"], owners)
        assert shares(device).get("unexplained", 0) == planted
        assert device["unexplained_growth_bytes"] == 0


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def fill_redis(folder, server, keys):
    options = "--port", 0, "--unixsocket", "socket", "--save", "", "--enable-debug-command", "local"
    run = Held(folder, server, *options)
    client = "redis-cli", "-s", "socket"
    try:
        wait_until((folder / "socket").exists)
        succeed(*client, "debug", "populate", keys, "key", 200, cwd=folder)
        run.measure_now(2)
    finally:
        execute(*client, "shutdown", cwd=folder)
    return run.finish()
