"""The time added to a kernel launch, on the simulated driver."""

from __future__ import annotations

import subprocess
from collections.abc import Iterator

from bench.measure import BUILD, PROGRAMS, ROOT, Bench, Command, Row, printed_figure


def launch(bench: Bench) -> Iterator[Row]:
    headers = subprocess.check_output([ROOT / "scripts" / "find-cuda-headers"], text=True).strip()
    binary = bench.compile(PROGRAMS / "launches.c", f"-I{headers}")
    plain = Command([binary], {"LD_LIBRARY_PATH": str(BUILD / "sim")})
    ns = bench.medians({"plain": plain, "ours": bench.profiled(plain)}, printed_figure)
    detail = f"on the simulator: {ns['plain']:.0f} ns plain, {ns['ours']:.0f} ns profiled"
    yield Row("A kernel launch: added time", detail, ns["ours"] - ns["plain"], 40, "ns")


CASES = [launch]
