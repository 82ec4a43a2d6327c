"""The two c10 hooks, against stand-ins for PyTorch's libraries. tests/torch has the real ones."""

import sys
from pathlib import Path

import pytest
from sim.simulator import SIM
from support.harness import MIB, program

PROGRAMS = Path(__file__).parent / "programs"
USAGE = "_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE"


def allocator(symbol, version="one"):
    """A libc10_cuda that needs a libc10 of its own."""
    define = f'-DUSAGE="{symbol}"'
    c10 = program(PROGRAMS / "c10.c", define, f'-DVERSION="{version}"', name="libc10.so")
    return program(PROGRAMS / "c10_cuda.c", define, str(c10), name="libc10_cuda.so")


@pytest.fixture
def load(profile):
    def run(*libraries):
        env = {"LD_LIBRARY_PATH": SIM}
        return profile(program(PROGRAMS / "load.c"), *libraries, env=env, host="off")

    return run


def calls(version):
    return [f"{version} {call}" for call in ("4096 1:0", "512 1:0", "100 0:-1", "-4096 1:0")]


def test_tensors_are_tracked_and_each_libc10_still_hears_of_its_own(load):
    run = load(allocator(USAGE, "one"), allocator(USAGE, "two"))
    assert run.stdout.splitlines() == calls("one") + calls("two")
    tensors = run.space("pool", 0, "torch")
    assert (tensors["peak_bytes"], tensors["live_bytes"]) == (4096 + 2 * 512, 2 * 512)
    assert run.process["notes"] == []


def test_a_version_with_other_symbols_falls_back_to_segments(load):
    run = load(allocator(USAGE + "b"))
    assert run.stdout.splitlines() == calls("one")
    assert [space["kind"] for space in run.process["spaces"]] == ["device"]
    (device,) = run.process["devices"]
    shares = {share["owner"]: share["bytes"] for share in device["breakdown"]}
    assert shares["torch tensors and cache"] == 2 * MIB
    (note,) = run.process["notes"]
    assert note.startswith("PyTorch reported no tensors")


def test_a_version_that_makes_tensors_in_other_functions_gets_a_note(profile):
    script = f"""import ctypes
runtime = ctypes.CDLL("libcudart.so.13")
assert ctypes.CDLL("{allocator(USAGE)}").make_tensors(runtime.cudaMalloc) == 0"""
    run = profile(sys.executable, "-c", script, env={"LD_LIBRARY_PATH": SIM}, host="off")
    tensors = run.space("pool", 0, "torch")
    assert (tensors["peak_bytes"], tensors["tensors"]) == (4096 + 512, [])
    assert tensors["categories"]["other"] == 4096 + 512
    (note,) = run.process["notes"]
    assert "this PyTorch or Python is not recognised" in note
