"""How fast a busy process writes its capture, once it has settled."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from bench import torch_cases
from bench.measure import PROGRAMS, ROOT, WORKLOADS, Bench, Command, Row

# Long enough to take in a rewrite of most captures.
SETTLING_SECONDS, MEASURED_SECONDS = 10, 60
FOR_EVER = 10**12


def bytes_written(pid: int) -> int:
    """By the collector thread, which leaves out the program's own output."""
    for task in Path(f"/proc/{pid}/task").iterdir():
        if (task / "comm").read_text() == "gpumemtrace\n":
            figures = dict(line.split(": ") for line in (task / "io").read_text().splitlines())
            return int(figures["wchar"])
    raise RuntimeError("the program is no longer running")


def write_rate(bench: Bench, name: str, command: Command, settling: int = SETTLING_SECONDS) -> Row:
    shutil.rmtree(bench.output, ignore_errors=True)
    words, env = [str(word) for word in command.words], {**os.environ, **command.env}
    with subprocess.Popen(words, env=env, stdout=subprocess.DEVNULL, cwd=bench.scratch) as child:
        try:
            time.sleep(settling)
            before, start = bytes_written(child.pid), time.monotonic()
            time.sleep(MEASURED_SECONDS)
            rate = (bytes_written(child.pid) - before) / (time.monotonic() - start)
        finally:
            child.kill()
    detail = f"{before / 1e6:.1f} MB in the first {settling} s, then {MEASURED_SECONDS} s measured"
    return Row(f"Writes in a steady state, {name}", detail, rate / 1000, 100, "KB/s")


def writes(bench: Bench) -> Iterator[Row]:
    churn = bench.compile(WORKLOADS / "churn.c")
    sites = bench.compile(ROOT / "tests/collector/capture/programs/busy_sites.c", f"-I{ROOT}")
    commands = {
        "churn.c": Command([churn, FOR_EVER]),
        "json_service.py": Command([sys.executable, WORKLOADS / "json_service.py", FOR_EVER]),
        "15,000 busy sites": Command([sites, 15_000]),
    }
    for name, command in commands.items():
        yield write_rate(bench, name, bench.profiled(command))


def torch_writes(bench: Bench) -> Iterator[Row]:
    words = [torch_cases.PYTHON, PROGRAMS / "torch_train.py"]
    command = replace(torch_cases.profiled(bench, "step"), words=words)
    yield write_rate(bench, "a training loop", command, 3 * SETTLING_SECONDS)


CASES = [writes, torch_writes]
