"""The figures that the profiler gives, and the queries that need no scope. Any thread."""

from __future__ import annotations

import ctypes
import errno
import sys
from ctypes import c_double, c_int64, c_size_t, c_uint64
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from ._library import NotMeasuredError, call, check, encode

TENSORS = "pool:torch"
_SPACE_NAME_BYTES = 80


@dataclass(frozen=True)
class Usage:
    """One space during one scope."""

    peak_bytes: int
    """The highest level."""
    peak_increase_bytes: int
    """The highest level, less the level at the start."""
    delta_bytes: int
    """The last level, less the level at the start."""
    live_bytes: int
    """The last level."""


@dataclass(frozen=True)
class MemoryStats:
    """One space since the process began."""

    live_bytes: int
    peak_bytes: int
    live_blocks: int
    allocations: int
    frees: int
    free_ratio: float
    """Frees per allocation."""
    is_sampled: bool
    """Whether the figures are estimates."""


@dataclass(frozen=True)
class Probe:
    """The process's use of CUDA."""

    allocations_total: int
    oom_total: int
    max_generation_observed: int
    kernels_in_flight: int
    kernels_total: int
    vram_free_bytes: int | None
    """None until a device has been polled, like the total."""
    vram_total_bytes: int | None


class Struct(ctypes.Structure):
    _fields_: ClassVar[Any] = (("size", c_size_t),)

    def __init__(self) -> None:
        super().__init__(ctypes.sizeof(self))

    def members(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name, *_ in self._fields_}


class _UsageStruct(Struct):
    _fields_ = (
        ("peak_bytes", c_uint64),
        ("peak_increase_bytes", c_uint64),
        ("delta_bytes", c_int64),
        ("live_bytes", c_uint64),
    )


class _StatsStruct(Struct):
    _fields_ = (
        ("live_bytes", c_uint64),
        ("peak_bytes", c_uint64),
        ("live_blocks", c_uint64),
        ("allocations", c_uint64),
        ("frees", c_uint64),
        ("free_ratio", c_double),
        ("is_sampled", c_uint64),
    )


class _ProbeStruct(Struct):
    _fields_ = (
        ("allocations_total", c_uint64),
        ("oom_total", c_uint64),
        ("max_generation_observed", c_uint64),
        ("kernels_in_flight", c_uint64),
        ("kernels_total", c_uint64),
        ("vram_free_bytes", c_uint64),
        ("vram_total_bytes", c_uint64),
    )


def read_stats(space: str) -> MemoryStats:
    struct = _StatsStruct()
    result = call("memory_stats", encode(space), ctypes.byref(struct))
    if result == -errno.EINVAL:
        raise ValueError(
            f"{space!r} is not a space; use host, mmap, shared, device, device:N, managed, "
            "pinned or "
            "pool:NAME"
        )
    check(result)
    return MemoryStats(**{**struct.members(), "is_sampled": bool(struct.is_sampled)})


def read_usage(scope_id: int, space: str) -> Usage:
    struct = _UsageStruct()
    check(call("scope_read", scope_id, encode(space), ctypes.byref(struct)))
    return Usage(**struct.members())


def spaces_used() -> list[str]:
    names: list[str] = []
    name = ctypes.create_string_buffer(_SPACE_NAME_BYTES)
    while call("space_name", len(names), name, len(name)) == 0:
        names.append(name.value.decode("utf-8", "replace"))
    return names


def listed_name(space: str) -> str:
    """How spaces_used spells a space that the library has accepted."""
    kind, colon, rest = space.partition(":")
    kind = kind.strip().lower()
    return kind + colon + (str(int(rest)) if colon and kind == "device" else rest)


def _torch_uses_the_device() -> bool:
    cuda = sys.modules.get("torch.cuda")
    return bool(cuda and cuda.is_initialized() and read_stats("device").allocations)


def memory_stats(space: str) -> MemoryStats:
    """The figures of a space, such as "device", "device:0", "pool:torch" or "host"."""
    stats = read_stats(space)
    if space == TENSORS and not stats.allocations and _torch_uses_the_device():
        raise NotMeasuredError(
            "PyTorch has reported no tensor, though device memory was allocated. Only its native "
            'caching allocator reports them; ask for "device" instead'
        )
    return stats


def probe() -> Probe:
    """The seven figures of the probe, as they are now."""
    struct = _ProbeStruct()
    check(call("probe", ctypes.byref(struct)))
    state = Probe(**struct.members())
    if not state.vram_total_bytes:
        return replace(state, vram_free_bytes=None, vram_total_bytes=None)
    return state
