"""Lets an allocator that is written in Python report its pool. Any thread.

Without the profiler these only check their arguments.
"""

from __future__ import annotations

import operator

from ._library import call, encode

_CATEGORIES = (None, "parameter", "activation", "gradient", "optimizer", "other")
_MAX_NAME_BYTES = 63
_MAX_DEVICES = 64
_MAX_BYTES = 1 << 48
_MAX_ID = (1 << 64) - 1


def _name(pool: str) -> bytes:
    name = encode(pool)
    if not 0 < len(name) <= _MAX_NAME_BYTES:
        raise ValueError(f"a pool's name takes 1 to {_MAX_NAME_BYTES} bytes, not {len(name)}")
    return name


def _number(what: str, value: int, most: int) -> int:
    number = operator.index(value)
    if not 0 <= number <= most:
        raise ValueError(f"{what} must be from 0 to {most}, not {number}")
    return number


def _device(device: int | None) -> int:
    return -1 if device is None else _number("device", device, _MAX_DEVICES - 1)


def track_allocation(
    pool: str, id: int, size: int, device: int | None = None, category: str | None = None
) -> None:
    """`id` is the block's address, or any number that is unique among the pool's live blocks."""
    if category not in _CATEGORIES:
        raise ValueError(f"category must be one of {_CATEGORIES}, not {category!r}")
    block = _number("id", id, _MAX_ID), _number("size", size, _MAX_BYTES)
    call("track_allocation", _name(pool), *block, _device(device), _CATEGORIES.index(category))


def track_deallocation(pool: str, id: int) -> None:
    call("track_deallocation", _name(pool), _number("id", id, _MAX_ID))


def track_reserved(pool: str, size: int, device: int | None = None) -> None:
    """All the memory that the pool now has on the device, whether its blocks use it or not."""
    call("track_reserved", _name(pool), _number("size", size, _MAX_BYTES), _device(device))


def track_out_of_memory(pool: str, size: int, device: int | None = None) -> None:
    """The pool has given up on a request for `size` bytes."""
    wanted = _number("size", min(size, _MAX_ID), _MAX_ID)
    call("track_out_of_memory", _name(pool), wanted, _device(device))
