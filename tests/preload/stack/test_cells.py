"""Frames in the cells of IPython and Jupyter, against the numbers that those gave the cells."""

import sys

import pytest
from ipykernel.compiler import get_tmp_hash_seed, murmur2_x86
from sim.simulator import SIM
from support.harness import MIB, TESTS, find_space, preloaded, read_report, text_report
from support.notebooks import private, run_cells
from support.stacks import PYTHON_VERSIONS, python

ENV = {"LD_LIBRARY_PATH": SIM, "PYTHONPATH": TESTS / "python/programs"}


def cell_frames(directory):
    """For each size in MiB, the frames of its site that are in no real file."""
    processes = read_report(directory, "--space", "device")["processes"]
    return {
        site["total_bytes"] // MIB: [
            f"{frame['function']} {frame['file']}:{frame['line']}"
            for frame in site["stack"]
            if not frame["module"] and not frame["file"].startswith(("/", "<"))
        ]
        for process in processes
        if process["spaces"]
        for site in find_space(process, "device")["sites"]
    }


@pytest.mark.parametrize("host", ["off", "auto"])
def test_a_real_kernel(tmp_path, host):
    cells = {
        "helper": "from simulated import MIB, allocate\ndef grow(n):\n    allocate(n * MIB)\n",
        "silent": "def unnumbered():\n    grow(1)",
        "plain": "x = 'caf\u00e9'\n\ngrow(2)\n\n",
        "magic": "%cd .\nunnumbered()",
        "first run": "grow(4)",
        "second run": "grow(4)",
        "captured": "%%capture\ngrow(3)",
        "thread": "import threading\nt = threading.Thread(target=lambda: grow(5))\n"
        "t.start(); t.join()",
        "reset": "%reset -f",
        "after": "import simulated\nsimulated.allocate(6 << 20)",
    }
    requests = [{"code": code, "silent": name == "silent"} for name, code in cells.items()]
    results = run_cells(tmp_path, requests, preloaded(tmp_path / "run", ENV, host=host))
    cell = {name: f"In[{result['number']}]" for name, result in zip(cells, results, strict=True)}

    grow = f"grow {cell['helper']}:3"
    assert cell_frames(tmp_path / "run") == {
        1: [grow, "unnumbered cell:2", f"<module> {cell['magic']}:2"],
        2: [grow, f"<module> {cell['plain']}:3"],
        3: [grow, "<module> cell:1", f"<module> {cell['captured']}:1"],
        4 + 4: [grow, f"<module> {cell['second run']}:1"],
        5: [grow, f"<lambda> {cell['thread']}:2"],
        6: [f"<module> {cell['after']}:2"],
    }
    assert "<module> (In[2]:3)" in text_report(tmp_path / "run", "--space", "device", "--top", 9)


def test_ipython_in_a_terminal(profile, tmp_path):
    lines = "from simulated import MIB, allocate\nx = 1\nallocate(7 * MIB)\n"
    command = sys.executable, "-m", "IPython", "--simple-prompt"
    run = profile(*command, input=lines, env={**ENV, **private(tmp_path)}, host="off")
    assert cell_frames(run.directory) == {7: ["<module> In[3]:1"]}


@pytest.mark.parametrize("version", [*PYTHON_VERSIONS, "3.14t"])
def test_every_interpreter_gives_the_number_while_the_cell_runs(profile, version):
    """A stand-in for the kernel, with its file names. The cell never ends."""
    code = "allocate(MIB)\nos._exit(0)"
    name = murmur2_x86(code, get_tmp_hash_seed())
    script = f"""import os
from simulated import MIB, allocate
globals()[0] = _i3 = None
_i12 = {code!r}
exec(compile(_i12, f"/tmp/ipykernel_{{os.getpid()}}/{name}.py", "exec"))"""
    run = profile(python(version).executable, "-c", script, env=ENV)
    file = "cell" if version.endswith("t") else "In[12]"
    assert cell_frames(run.directory) == {1: [f"<module> {file}:1"]}
