"""A long run with threads, forks and simulated GPU work: totals are exact, and memory is level."""

import json
import re
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from sim.simulator import SIM
from support.harness import (
    MIB,
    TESTS,
    find_space,
    preloaded,
    program,
    read_report,
    total,
)
from support.life import LONG_CHURN, churned, held, started


def sample(pid, directory):
    """The process's resident memory and the size of its capture."""
    resident = re.search(r"RssAnon:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(resident[1]) << 10, sum(
        path.stat().st_size for path in directory.glob(f"*.{pid}.0.gmt")
    )


def soak(folder, seconds):
    """Runs it and checks the totals. Gives the samples and a line about the work done."""
    directory, samples = folder / "run", []
    env = {"LD_LIBRARY_PATH": SIM, "GPUSIM_LEDGER": folder}
    with started(
        program(TESTS / "collector/capture/programs/soak.c"), seconds, env=preloaded(directory, env)
    ) as process:
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline and process.poll() is None:
            samples.append(sample(process.pid, directory))
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.5)
        output, errors = process.communicate()
    assert (process.returncode, errors) == (0, ""), output + errors

    own = json.loads(output)
    ledger = json.loads((folder / f"{process.pid}.json").read_text())["spaces"]["device:0"]
    root, *children = read_report(directory)["processes"]
    host, device = find_space(root, "host"), find_space(root, "device")
    for figure in ("allocations", "total_bytes", "live_bytes"):
        assert total(host, "swap_host_block", figure) == own[figure], figure
    # Threads race between the simulator's ledger and ours, so the peaks may be of other instants.
    for figure in ("allocations", "frees", "total_bytes", "live_bytes"):
        assert device[figure] == ledger[figure], figure
    assert [(held(c), churned(c)) for c in children] == [(own["child_bytes"], LONG_CHURN)] * seconds
    return samples, (
        f"exact: {own['allocations']:,} host allocations, {ledger['allocations']:,} on the device, "
        f"{len(children)} forked children"
    )


def main(seconds):
    with tempfile.TemporaryDirectory() as folder:
        samples, work = soak(Path(folder), seconds)
    print(work)
    fifth = len(samples) // 5
    for name, series in zip(("resident memory", "capture"), zip(*samples)):
        highs = [max(series[part * fifth : (part + 1) * fifth]) / MIB for part in range(5)]
        print(f"{name}, highest in each fifth:", ", ".join(f"{high:.1f}" for high in highs), "MiB")
        # The first fifth fills the event log.
        assert max(highs[3:]) <= 1.1 * max(highs[:3]), f"{name} grew"
    print("soak passed")


if __name__ == "__main__":
    main(int(sys.argv[1]))
