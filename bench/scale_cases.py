"""How time and memory follow the number of events, blocks, threads and sites."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from dataclasses import replace

from bench.measure import BUILD, MIB, PROGRAMS, WORKLOADS, Bench, Command, Outcome, Row


def cpu_time(outcome: Outcome) -> float:
    return outcome.cpu_seconds


def memory(bench: Bench) -> Iterator[Row]:
    hold = bench.compile(PROGRAMS / "hold.c")
    base = bench.own_memory(Command([hold, 1, 1, 100_000]))
    yield Row("Our memory with one busy thread", "", base / MIB, None, "MiB")

    # The table of blocks grows in steps, so the worst size is just past one.
    counts = [int(1_000_000 * 10 ** (step / 12)) for step in range(13)]
    each = [(bench.own_memory(Command([hold, n, 1, 0])) - base) / n for n in counts]
    detail = f"the worst of {len(counts)} sizes from 1 to 10 million; the best is {min(each):.0f} B"
    yield Row("Our memory per live block", detail, max(each), 48, "B")

    threads = bench.own_memory(Command([hold, 1, 65, 100_000])) - base
    yield Row("Our memory per busy thread", "64 more threads", threads / 64 / MIB, 1, "MiB")


def cost_ratio(bench: Bench, name: str, *sizes: tuple[Command, int]) -> Row:
    """Compares the added processor time per event, which waiting for a core does not move."""
    commands: dict[str, Command] = {}
    for index, (command, _) in enumerate(sizes):
        commands |= {f"plain{index}": command, f"ours{index}": bench.profiled(command)}
    seconds = bench.medians(commands, cpu_time)
    small, large = (
        1e9 * (seconds[f"ours{index}"] - seconds[f"plain{index}"]) / events
        for index, (_, events) in enumerate(sizes)
    )
    detail = f"{small:.0f} ns, then {large:.0f} ns of processor time"
    return Row(f"Cost per event, {name}", detail, large / small, 1.5)


def scaling(bench: Bench) -> Iterator[Row]:
    churn, hold = bench.compile(WORKLOADS / "churn.c"), bench.compile(PROGRAMS / "hold.c")

    def churning(pairs: int, threads: int) -> tuple[Command, int]:
        return Command([churn, pairs // threads, threads]), 2 * pairs

    def holding(blocks: int) -> tuple[Command, int]:
        return Command([hold, blocks, 1, 0]), 2 * blocks

    yield cost_ratio(bench, "10 times the events", churning(10**6, 1), churning(10**7, 1))
    yield cost_ratio(bench, "1 to 10 million live blocks", holding(10**6), holding(10**7))
    yield cost_ratio(bench, "1 to 64 threads", churning(12_800_000, 1), churning(12_800_000, 64))
    yield cost_ratio(bench, "2 to 64 threads", churning(12_800_000, 2), churning(12_800_000, 64))


def duration(bench: Bench) -> Iterator[Row]:
    churn = bench.compile(WORKLOADS / "churn.c")
    resident, capture = [], []
    for pairs in 10**7, 10**8:
        command = bench.profiled(Command([churn, pairs]))
        resident.append(bench.peak_resident(command) / MIB)
        capture.append(bench.capture_bytes() / MIB)
    for name, (short, long) in ("capture", capture), ("resident memory", resident):
        detail = f"churn.c: {short:.1f} MiB, then {long:.1f} MiB"
        yield Row(f"A run 10 times as long: {name}", detail, long / short, 1.5)


def endless_stacks(bench: Bench) -> Iterator[Row]:
    """Programs that keep nothing, and never run out of new stacks."""
    service = [sys.executable, WORKLOADS / "json_service.py"]
    search = [bench.compile(WORKLOADS / "tree_search.c")]
    for name, words, count in (
        ("json_service.py", service, 20_000),
        ("tree_search.c", search, 700_000),
    ):
        short, long = (bench.own_memory(Command([*words, n])) / MIB for n in (count, 10 * count))
        detail = f"{short:.1f} MiB for {count:,} turns, {long:.1f} MiB for {10 * count:,}"
        yield Row(f"{name}: our memory", detail, max(short, long), 64, "MiB")
        yield Row(f"{name}, 10 times as long: our memory", "", long / short, 1.2)


def report(bench: Bench) -> Iterator[Row]:
    bench.run(bench.profiled(Command([bench.compile(PROGRAMS / "sites.c")]), host="exact"))
    command = Command([BUILD / "gpumemtrace", "report", bench.output])
    seconds = bench.run(command, keep_output=True).seconds
    yield Row("The exit report, 100,000 sites", "with no names saved yet", seconds, 2, "s")


def ranks(bench: Bench) -> Iterator[Row]:
    rank = Command([bench.compile(PROGRAMS / "sites.c"), 10_000])
    for number in range(512):
        command = bench.profiled(replace(rank, env={"RANK": str(number)}), run_id="job")
        bench.run(command, keep_output=number > 0)
    command = Command([BUILD / "gpumemtrace", "report", bench.output])
    name = "A report on 512 captures of 10,000 sites"
    yield Row(f"{name}: time", "", bench.run(command, keep_output=True).seconds, 10, "s")
    resident = bench.peak_resident(command, keep_output=True)
    yield Row(f"{name}: memory", "", resident / MIB / 1024, 1, "GiB")


CASES = [memory, scaling, duration, endless_stacks, report, ranks]
