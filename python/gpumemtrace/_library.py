"""The C API of gpumemtrace.h, found in the preloaded library. Any thread."""

from __future__ import annotations

import ctypes
import errno
import os
from ctypes import c_char_p, c_int, c_size_t, c_uint64, c_void_p
from pathlib import Path

_PARAMETERS = {
    "active": (),
    "scope_start": (c_char_p, c_void_p),
    "scope_read": (c_uint64, c_char_p, c_void_p),
    "scope_reset_peak": (c_uint64,),
    "scope_end": (c_uint64,),
    "probe": (c_void_p,),
    "memory_stats": (c_char_p, c_void_p),
    "space_name": (c_size_t, c_char_p, c_size_t),
    "track_allocation": (c_char_p, c_uint64, c_uint64, c_int, c_int),
    "track_deallocation": (c_char_p, c_uint64),
    "track_reserved": (c_char_p, c_uint64, c_int),
    "track_out_of_memory": (c_char_p, c_uint64, c_int),
    "holders_": (c_char_p, c_size_t),
    "profile_start": (c_char_p, c_void_p, c_void_p),
    "session_stop": (c_uint64, c_void_p),
}

_REASONS = {
    errno.ENOSYS: "gpumemtrace is not running in this process. Start it as: "
    "gpumemtrace run python your_script.py (or: gpumemtrace run pytest)",
    errno.ENODATA: "that space is not being tracked; see GPUMEMTRACE_HOST",
    errno.ENOENT: "the scope was started by another process",
    errno.ENOMEM: "gpumemtrace ran out of memory of its own, and has stopped tracking",
}


class NotMeasuredError(RuntimeError):
    """The figure that was asked for is unknown. The message says why."""


def _bind() -> dict[str, ctypes._NamedFuncPointer]:
    # Loading the library now would be too late for its hooks, so only a preloaded one counts.
    process, with_the_gil = ctypes.CDLL(None), ctypes.PyDLL(None)
    functions = {}
    for name, parameters in _PARAMETERS.items():
        function = getattr(
            with_the_gil if name == "holders_" else process, f"gpumemtrace_{name}", None
        )
        if function is not None:
            function.argtypes = parameters
            functions[name] = function
    return functions


_functions = _bind() if os.name == "posix" else {}


def call(name: str, *arguments: object) -> int:
    """Returns what gpumemtrace_NAME returns, or -ENOSYS without the library."""
    function = _functions.get(name)
    return int(function(*arguments)) if function else -errno.ENOSYS


def check(result: int) -> None:
    if result < 0:
        raise NotMeasuredError(_REASONS.get(-result) or os.strerror(-result))


def encode(text: str) -> bytes:
    if not isinstance(text, str):
        raise TypeError(f"expected a str, not {type(text).__name__}")
    return text.replace("\0", "\\0").encode("utf-8", "backslashreplace")


def find_command() -> Path:
    """The command that came with the preloaded library, found as the exit report finds it."""
    address = ctypes.cast(_functions["active"], c_void_p).value or 0
    for line in os.fsdecode(Path("/proc/self/maps").read_bytes()).splitlines():
        span, *_, library = line.split(maxsplit=5)
        start, end = (int(number, 16) for number in span.split("-"))
        for folder in (".", "../bin", "../../bin") if start <= address < end else ():
            command = Path(library).parent / folder / "gpumemtrace"
            if command.is_file():
                return command
    raise NotMeasuredError("the gpumemtrace command is not beside the library")


def active() -> bool:
    """Whether this process is being profiled."""
    return call("active") == 1
