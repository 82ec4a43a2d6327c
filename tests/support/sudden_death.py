"""Kills a busy program at a random moment, and holds its capture against what it had printed."""

import random
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from support.harness import TESTS, find_space, preloaded, program, read_report
from support.life import held, started

STEP_BYTES = 1000  # as in steady.c


def kill_once(folder, seed):
    """Checks the capture. Gives how long before the kill its first missing step was, in seconds."""
    directory = folder / f"run{seed}"
    env = preloaded(directory, events=("recent", "all")[seed % 2])
    with started(program(TESTS / "collector/capture/programs/steady.c"), env=env) as process:
        first = process.stdout.readline()
        time.sleep(random.Random(seed).uniform(0, 0.6))
        killed_ns = time.monotonic_ns()
        process.kill()
        steps_ns = [int(line) for line in [first, *process.stdout]]
    (killed,) = read_report(directory)["processes"]
    assert killed["ended"] == "killed"
    if not killed["spaces"]:
        return (killed_ns - steps_ns[0]) / 1e9
    host = find_space(killed, "host")
    assert sum(site["live_bytes"] for site in host["sites"]) == host["live_bytes"]
    assert sum(site["bytes_at_peak"] for site in host["sites"]) == host["peak_bytes"]
    assert host["allocations"] - host["frees"] == host["live_blocks"]
    steps, rest = divmod(held(killed), STEP_BYTES)
    assert rest == 0 and steps <= len(steps_ns) + 1
    return max(0, killed_ns - steps_ns[steps]) / 1e9 if steps < len(steps_ns) else 0


def kill_many(folder, times, at_once):
    program(TESTS / "collector/capture/programs/steady.c")
    with ThreadPoolExecutor(at_once) as pool:
        return sorted(pool.map(lambda seed: kill_once(folder, seed), range(times)))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        lags = kill_many(Path(scratch), 200, at_once=2)
    print(f"200 kills: the capture lacked {lags[100] * 1e3:.0f} ms at the median,", end=" ")
    print(f"{lags[-1] * 1e3:.0f} ms at worst")
    sys.exit(lags[-1] > 0.25)
