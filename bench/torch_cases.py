"""The time added to PyTorch on the simulated GPU, beside PyTorch's own memory history."""

from __future__ import annotations

import functools
import os
import statistics
import subprocess
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from bench.measure import BUILD, MIB, PROGRAMS, ROOT, SIMULATOR, Bench, Command, Row

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
PYTHON = CACHE / "gpumemtrace" / "torch" / "bin" / "python"
RUNTIME = str(BUILD / "sim" / "libcudart_torch.so")
HOST_MODES = ("off", "sampled", "auto", "exact")


@functools.cache
def install() -> None:
    subprocess.run([ROOT / "scripts" / "setup-torch"], check=True)


def plain(*arguments: str) -> Command:
    install()
    env = {"LD_PRELOAD": RUNTIME, **SIMULATOR}
    return Command([PYTHON, PROGRAMS / "torch_loops.py", *arguments], env)


def profiled(bench: Bench, loop: str, **settings: str) -> Command:
    command = bench.profiled(plain(loop), **settings)
    preload = f"{command.env['LD_PRELOAD']}:{RUNTIME}"
    return replace(command, env={**command.env, "LD_PRELOAD": preload})


def torch_tensor(bench: Bench) -> Iterator[Row]:
    commands = {
        "plain": plain("tensor"),
        "ours": profiled(bench, "tensor", host="off"),
        "history": plain("tensor", "history"),
    }
    us = bench.paired(commands, 20)
    ours, theirs = us["ours"] - us["plain"], us["history"] - us["plain"]
    detail = f"{us['plain']:.2f} µs plain; we add {ours:.2f} µs, its history {theirs:.2f} µs"
    yield Row(
        "A tensor, HOST=off: added time over PyTorch's history's", detail, ours / theirs, 0.25
    )


def torch_step(bench: Bench) -> Iterator[Row]:
    commands = {mode: profiled(bench, "step", host=mode) for mode in HOST_MODES}
    us = bench.paired({"plain": plain("step"), **commands}, 50)
    for mode in HOST_MODES:
        detail = f"{us['plain']:.0f} µs plain, {us[mode]:.0f} µs profiled"
        percent = 100 * (us[mode] / us["plain"] - 1)
        limit = 10 if mode == "auto" else None
        yield Row(f"A training step, HOST={mode}: added time", detail, percent, limit, "%")


def torch_import(bench: Bench) -> Iterator[Row]:
    install()
    alone = Command([PYTHON, "-c", "import torch"])
    commands = {"plain": alone, "ours": bench.profiled(alone)}
    seconds = bench.medians(commands, more_rounds=3)
    detail = f"{seconds['plain']:.2f} s plain, {seconds['ours']:.2f} s profiled"
    percent = 100 * (seconds["ours"] / seconds["plain"] - 1)
    yield Row("Importing PyTorch: added time", detail, percent, 15, "%")
    for name, command, limits in (
        ("", alone, (64, 10)),
        (", HOST=exact", replace(alone, env={"GPUMEMTRACE_HOST": "exact"}), (None, None)),
    ):
        mib = bench.own_memory(command) / MIB
        yield Row(f"Importing PyTorch{name}: added memory", "", mib, limits[0], "MiB")
        mib = bench.capture_bytes() / MIB
        yield Row(f"Importing PyTorch{name}: capture", "", mib, limits[1], "MiB")


def torch_report(bench: Bench) -> Iterator[Row]:
    # The first report keeps the names that it finds, so each round needs a fresh run.
    report = Command([BUILD / "gpumemtrace", "exit-report", bench.output, "bench"])
    seconds = []
    for _ in range(bench.rounds):
        bench.take_turns({"ours": profiled(bench, "step", run_id="bench")}, 20)
        seconds.append(bench.run(report, keep_output=True).seconds)
    detail = f"{bench.capture_bytes() / MIB:.0f} MiB of captures"
    yield Row("The exit report of a training script", detail, statistics.median(seconds), 1, "s")
    json = bench.scratch / "report.json"
    words = ["report", "--format", "json", "-o", str(json), str(bench.output)]
    bench.run(Command(words).under(BUILD / "gpumemtrace"), keep_output=True)
    yield Row("Its unfiltered JSON", "", json.stat().st_size / 1e6, 500, "MB")


CASES = [torch_tensor, torch_step, torch_import, torch_report]
