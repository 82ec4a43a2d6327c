"""What it costs to measure resident memory."""

from __future__ import annotations

from collections.abc import Iterator

from bench.measure import PROGRAMS, ROOT, Bench, Command, Row

SECONDS = 60
SHAPES = {"resident": "10 GiB resident", "mappings": "50,000 mappings"}


def surveys(bench: Bench) -> Iterator[Row]:
    binary = bench.compile(PROGRAMS / "big_process.c", f"-I{ROOT}", "-D_GNU_SOURCE")
    for shape, name in SHAPES.items():
        command = Command([binary, shape, SECONDS])
        plain_stall = float(bench.run(command).stdout.split()[0])
        stall, share = map(float, bench.run(bench.profiled(command)).stdout.split())
        detail = f"all of its work, in {SECONDS} s of constant change"
        yield Row(f"{name}: the collector's processor time over the run's", detail, share, 1, "%")
        yield Row(
            f"{name}: the longest mmap and munmap", f"{plain_stall:.2f} ms plain", stall, 10, "ms"
        )


CASES = [surveys]
