"""A library that is not as expected costs only its pool, and leaves a note."""

import sys
from pathlib import Path

import pytest
from sim.simulator import SIM, simulate
from support.harness import cuda_headers, program

PROGRAMS = Path(__file__).parent / "programs"


@pytest.mark.parametrize(
    ("name", "padding", "is_known"),
    [
        ("CUDACachingHostAllocator", 0, True),
        ("CUDACachingHostAllocator", 1, False),
        ("SomeLaterAllocator", 0, False),
    ],
)
def test_pytorchs_pinned_allocator(tmp_path, name, padding, is_known):
    source, headers = PROGRAMS / "host_allocator.cpp", f"-isystem{cuda_headers()}"
    registry = program(source, headers, name="libregistry.so")
    defines = f"-DNAME={name}", f"-DPADDING={padding}"
    user = program(source, headers, *defines, registry, SIM / "libcudart.so.13")
    run = simulate(tmp_path, user, host="off")
    assert run.stdout == "deleted\ncaught 42\n"
    pools = [space for space in run.process["spaces"] if space["pool"]]
    assert [(pool["total_bytes"], pool["live_bytes"]) for pool in pools] == [(700000, 0)] * is_known
    notes = [note[:41] for note in run.process["notes"]]
    assert notes == ["This version of PyTorch is not recognised"] * (not is_known)


@pytest.mark.parametrize(
    "hook_module",
    [
        "raise ImportError",
        "class MemoryHook: pass",
        "__pyx_capi__ = 3",
        "from datetime import datetime_CAPI as other\n"
        "__pyx_capi__ = {'_has_memory_hooks': other, 'get_memory_hooks': other}",
    ],
)
def test_cupy(profile, tmp_path, hook_module):
    (package := tmp_path / "cupy" / "cuda").mkdir(parents=True)
    (package / "memory_hook.py").write_text(hook_module)
    (source := tmp_path / "memory.c").write_text("int PyInit_memory(void) { return 42; }")
    (package / "memory.so").write_bytes(program(source, name="memory.so").read_bytes())
    script = f"import ctypes; print(ctypes.PyDLL('{package}/memory.so').PyInit_memory())"
    run = profile(sys.executable, "-c", script, env={"PYTHONPATH": tmp_path}, host="off")
    assert (run.stdout, run.stderr) == ("42\n", "")
    (note,) = run.process["notes"]
    assert note.startswith("This version of CuPy is not recognised")
