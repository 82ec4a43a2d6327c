"""Uses every public name of the release's Python package, on the simulator."""

import asyncio
import ctypes
import dataclasses
import sys

from gpumemtrace import (
    MemoryStats,
    NotMeasuredError,
    Probe,
    Usage,
    active,
    memory_stats,
    probe,
    scope,
)

MIB = 1 << 20


def allocate(size):
    block = ctypes.c_void_p()
    runtime.cudaMalloc(ctypes.byref(block), ctypes.c_size_t(size))
    return block


def raises(kind, function, *arguments):
    try:
        function(*arguments)
    except kind:
        return True
    return False


@scope("function")
def function(value):
    return value


@scope("generator")
def generator(value):
    yield value


@scope("coroutine")
async def coroutine(value):
    return value


assert (function(1), list(generator(2)), asyncio.run(coroutine(3))) == (1, [2], 3)
assert issubclass(NotMeasuredError, RuntimeError)
if active() is False:
    with scope("idle") as idle:
        assert raises(NotMeasuredError, idle.usage, "device")
    assert raises(NotMeasuredError, memory_stats, "device")
    assert raises(NotMeasuredError, probe)
    print("not profiled")
    sys.exit()

assert probe().vram_total_bytes is None
runtime = ctypes.CDLL("libcudart.so.13")
allocate(1 * MIB)
with scope(label="step") as step:
    runtime.cudaFree(allocate(8 * MIB))
    allocate(2 * MIB)
    usage = step.usage(space="device")
    step.reset_peak()
assert usage == Usage(9 * MIB, 8 * MIB, 2 * MIB, 3 * MIB)
assert step.usage("device:0") == Usage(
    peak_bytes=3 * MIB, peak_increase_bytes=2 * MIB, delta_bytes=2 * MIB, live_bytes=3 * MIB
)
assert (usage.peak_bytes, usage.peak_increase_bytes) == (9 * MIB, 8 * MIB)
assert (usage.delta_bytes, usage.live_bytes) == (2 * MIB, 3 * MIB)
assert dataclasses.asdict(usage)["peak_bytes"] == 9 * MIB

stats = memory_stats(space="device")
assert isinstance(stats, MemoryStats)
assert (stats.live_bytes, stats.peak_bytes, stats.live_blocks) == (3 * MIB, 9 * MIB, 2)
assert (stats.allocations, stats.frees, stats.free_ratio) == (3, 1, 1 / 3)
assert stats.is_sampled is False
assert raises(ValueError, memory_stats, "no such space")

allocate(1 << 40)
state = probe()
assert isinstance(state, Probe)
assert (state.allocations_total, state.oom_total, state.max_generation_observed) == (3, 1, 0)
assert (state.kernels_in_flight, state.kernels_total) == (0, 0)
assert 0 < state.vram_free_bytes < state.vram_total_bytes == 16384 * MIB
print("profiled")
