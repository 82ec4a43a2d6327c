"""The time added to the host workloads, beside heaptrack and memray."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from dataclasses import replace

from bench.measure import PROGRAMS, WORKLOADS, Bench, Command, Row, printed_figure

OBJECTS = Command([sys.executable, WORKLOADS / "objects.py"], {"PYTHONMALLOC": "malloc"})
TABLES = Command(["sqlite3", ":memory:"], stdin=WORKLOADS / "tables.sql")


def against_peers(
    bench: Bench, name: str, plain: Command, limits: dict[str, float]
) -> Iterator[Row]:
    peers = {
        "heaptrack": plain.under("heaptrack", "-r", "-o", bench.output / "heaptrack"),
        "memray": replace(
            plain,
            words=[
                *(plain.words[0], "-m", "memray", "run", "--native", "--quiet"),
                *("-o", bench.output / "memray", *plain.words[1:]),
            ],
        ),
    }
    commands = {"plain": plain, "ours": bench.profiled(plain)}
    seconds = bench.medians(commands | {peer: peers[peer] for peer in limits})
    ours = seconds["ours"] - seconds["plain"]
    for peer, limit in limits.items():
        theirs = seconds[peer] - seconds["plain"]
        detail = f"{seconds['plain']:.2f} s plain; we add {ours:.2f} s, {peer} {theirs:.2f} s"
        yield Row(f"{name}: added time over {peer}'s", detail, ours / theirs, limit)


def churn(bench: Bench) -> Iterator[Row]:
    binary = bench.compile(WORKLOADS / "churn.c")
    for threads, name, limit in (1, "1 thread", 1 / 7), (2, "2 threads", 1 / 8):
        command = Command([binary, 5_000_000, threads])
        yield from against_peers(bench, f"churn.c, {name}", command, {"heaptrack": limit})


def objects(bench: Bench) -> Iterator[Row]:
    return against_peers(bench, "objects.py", OBJECTS, {"heaptrack": 1 / 5, "memray": 1 / 5})


def tables(bench: Bench) -> Iterator[Row]:
    return against_peers(bench, "tables.sql", TABLES, {"heaptrack": 1 / 3})


def sampled(bench: Bench) -> Iterator[Row]:
    for name, plain in ("objects.py", OBJECTS), ("tables.sql", TABLES):
        commands = {"plain": plain, "ours": bench.profiled(plain, host="sampled")}
        seconds = bench.medians(commands, more_rounds=5)
        detail = f"{seconds['plain']:.3f} s plain, {seconds['ours']:.3f} s sampled"
        percent = 100 * (seconds["ours"] / seconds["plain"] - 1)
        yield Row(f"{name}, HOST=sampled: added time", detail, percent, 5, "%")


def child(bench: Bench) -> Iterator[Row]:
    plain = Command([bench.compile(PROGRAMS / "children.c")])
    ms = bench.medians({"plain": plain, "ours": bench.profiled(plain)}, printed_figure)
    detail = f"fork, exec and exit: {ms['plain']:.2f} ms plain, {ms['ours']:.2f} ms profiled"
    yield Row(
        "Starting a child: added time over the plain time", detail, ms["ours"] / ms["plain"] - 1, 4
    )


CASES = [churn, objects, tables, sampled, child]
