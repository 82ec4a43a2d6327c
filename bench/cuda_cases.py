"""What we add to CUDA calls, on the simulated driver."""

from __future__ import annotations

import json
import statistics
import subprocess
from collections.abc import Iterator

from bench.measure import PROGRAMS, ROOT, SIMULATOR, Bench, Command, Row, printed_figure


def on_simulator(bench: Bench, source: str, *arguments: str | int) -> Command:
    """The command that runs a program of ours under the simulator's realistic profile."""
    headers = subprocess.check_output([ROOT / "scripts" / "find-cuda-headers"], text=True).strip()
    binary = bench.compile(PROGRAMS / source, f"-I{headers}")
    return Command([binary, *arguments], {**SIMULATOR, "GPUSIM_LEDGER": str(bench.output)})


def launch(bench: Bench) -> Iterator[Row]:
    plain, clock = on_simulator(bench, "launches.c"), on_simulator(bench, "launches.c", "clock")
    commands = {"plain": plain, "ours": bench.profiled(plain), "clock": clock}
    runs = [bench.take_turns(commands, 25) for _ in range(4 * bench.rounds)]
    ns = [{name: statistics.fmean(run[name]) for name in run} for run in runs]
    ratios = sorted((run["ours"] - run["plain"]) / run["clock"] for run in ns)
    usual = {name: statistics.median(run[name] for run in ns) for name in commands}
    detail = f"the worst of {len(ratios)} runs, whose median is {statistics.median(ratios):.2f}; "
    detail += "{plain:.0f} ns plain, {ours:.0f} ns profiled, {clock:.0f} ns for the clock".format(
        **usual
    )
    yield Row("A kernel launch: added time over clock_gettime's", detail, ratios[-1], 2)


def loads(bench: Bench) -> Iterator[Row]:
    plain = on_simulator(bench, "loads.c", 500)
    ms = bench.medians({"plain": plain, "ours": bench.profiled(plain)}, printed_figure)
    (ledger,) = bench.output.glob("*.json")
    calls = json.loads(ledger.read_text())["calls"]
    lists = sum(count for name, count in calls.items() if "RunningProcesses" in name)
    detail = f"the loads take {ms['plain']:.0f} ms plain, {ms['ours']:.0f} ms profiled"
    yield Row("500 kernel loads: NVML process lists in the whole run", detail, lists, 30, "lists")


def busy_neighbours(bench: Bench) -> Iterator[Row]:
    for name, level in (("at its old peak", "steady"), ("at a new peak", "rising")):
        plain = on_simulator(bench, "neighbours.c", level)
        commands = {"plain": plain, "off": bench.profiled(plain, host="off")}
        us = bench.medians({**commands, "ours": bench.profiled(plain)}, printed_figure)
        detail = "{plain:.1f} µs plain, {off:.1f} µs with HOST=off, {ours:.1f} µs".format(**us)
        case = f"cuMemAlloc {name}, beside 8 busy threads: time over HOST=off's"
        yield Row(case, detail, us["ours"] / us["off"], 10)


CASES = [launch, loads, busy_neighbours]
