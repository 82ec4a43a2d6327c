"""Every stack of the fast unwinder equals libunwind's, taken in the same call."""

import re
import shutil
import sys
from pathlib import Path

import pytest
from support.harness import ROOT, execute, program
from support.stacks import WORKLOADS, plugin

PROGRAMS = Path(__file__).parent / "programs"


def compare(*command, depth=128, env=None, **options):
    folders = "preload/stack", "preload/arch", "collector/base", "collector/frames"
    sources = sorted(path for folder in folders for path in (ROOT / folder).rglob("*.c"))
    sources += [ROOT / f"preload/loader/{name}.c" for name in ("symbols", "unload")]
    sources += [ROOT / f"common/{name}.c" for name in ("system", "text", "units")]
    flags = "-O2", "-fvisibility=hidden", "-ftls-model=initial-exec", "-Wl,-z,now"
    library = program(PROGRAMS / "differential.c", *flags, *sources, name="differential.so")
    variables = {"LD_PRELOAD": library, "DEPTH": depth, **(env or {})}
    result = execute(*command, env=variables, **options)
    assert result.returncode == 0, result.stderr
    counts = {name: int(count) for name, count in re.findall(r"(\w+) (\d+)", result.stderr)}
    assert (counts["different"], counts["cut"]) == (0, 0), result.stderr
    return counts


def test_churn():
    counts = compare(program(WORKLOADS / "churn.c", "-O2"), 400_000, 2)
    assert counts["compared"] >= 800_000
    assert counts["distinct"] >= 4096


def test_python_objects():
    counts = compare(sys.executable, WORKLOADS / "objects.py", env={"PYTHONMALLOC": "malloc"})
    assert counts["compared"] > 1_000_000


@pytest.mark.skipif(not shutil.which("sqlite3"), reason="sqlite3 is not installed")
def test_sqlite_tables():
    counts = compare("sqlite3", ":memory:", input=(WORKLOADS / "tables.sql").read_text())
    assert counts["compared"] > 100_000


@pytest.mark.parametrize("depth", [1, 12, 128, 1024])
@pytest.mark.parametrize("flags", ["-O2", "-O3 -fno-omit-frame-pointer", "-O0 -no-pie"])
def test_every_kind_of_frame(flags, depth):
    maze = program(PROGRAMS / "maze.cpp", "-std=c++17", *flags.split())
    counts = compare(maze, 1500, plugin("small", 200), plugin("large", 2000), depth=depth)
    assert counts["compared"] > 20_000


def test_a_function_with_thousands_of_calls():
    assert compare(program(PROGRAMS / "long_function.c", "-O2"))["distinct"] >= 3000
