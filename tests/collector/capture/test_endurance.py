"""Sudden deaths, and the size of captures over long runs. scripts/soak has the timed versions."""

from pathlib import Path

import pytest
from sim.simulator import SIM
from support.harness import COMMAND, execute, program
from support.soak import soak
from support.sudden_death import kill_many

PROGRAMS = Path(__file__).parent / "programs"
RECENT_EVENTS, GPU_EVENTS = 100_000, 8 * 2 * 30_000


def test_a_capture_opens_and_is_consistent_after_each_of_200_kills(tmp_path):
    assert len(kill_many(tmp_path, 200, at_once=6)) == 200


def test_a_short_soak_is_exact(tmp_path):
    samples, _ = soak(tmp_path, 3)
    assert samples


@pytest.mark.parametrize("events", ["recent", "gpu", "all"])
def test_only_the_event_log_that_was_asked_for_grows(profile, events):
    env = {"LD_LIBRARY_PATH": SIM}
    run = profile(program(PROGRAMS / "rounds.c"), 8, env=env, events=events)
    size = sum(path.stat().st_size for path in run.directory.glob("*.gmt"))
    assert run.space("device")["allocations"] == GPU_EVENTS // 2
    host_events = 2 * run.space("host")["allocations"]
    # An event takes under 30 bytes. At its largest a capture is twice its content, and one update.
    kept = {"recent": 3 * RECENT_EVENTS, "gpu": GPU_EVENTS, "all": GPU_EVENTS + host_events}[events]
    assert size < 30 * kept + (512 << 10)
    command = '"$0" report --format events --space device "$1" | wc -l'
    logged = int(execute("sh", "-c", command, COMMAND, run.directory).stdout)
    assert RECENT_EVENTS <= logged < GPU_EVENTS if events == "recent" else logged == GPU_EVENTS


def test_the_process_ends_with_its_last_thread_after_using_the_gpu(profile):
    env = {"LD_LIBRARY_PATH": SIM}
    assert execute(program(PROGRAMS / "rounds.c"), 0, env=env).returncode == 0
    assert (
        profile(program(PROGRAMS / "rounds.c"), 0, env=env, timeout=60).process["exit_status"] == 0
    )
