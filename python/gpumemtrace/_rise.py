"""Which lines raised a space's level, from a session of the C API. Each object on one thread."""

from __future__ import annotations

import ctypes
import json
import os
import shutil
import subprocess
import sysconfig
import tempfile
from collections import Counter
from collections.abc import Iterable
from ctypes import c_char_p, c_uint64
from itertools import takewhile
from pathlib import Path
from typing import Any

from ._figures import Struct
from ._library import NotMeasuredError, call, check, encode, find_command

_PACKAGE = os.path.dirname(__file__)
_REPORT_SECONDS = 120
_FRAMES_SHOWN = 3


class _Options(Struct):
    _fields_ = (
        ("spaces", c_char_p),
        ("path", c_char_p),
        ("time_limit_ns", c_uint64),
        ("short_lived_ns", c_uint64),
        ("min_duration_ns", c_uint64),
        ("min_peak_increase_bytes", c_uint64),
    )


def _is_installed(file: str) -> bool:
    folders = f"{sysconfig.get_path('stdlib')}/", f"{_PACKAGE}/", "<frozen "
    return "-packages/" in file or file.startswith(folders)


def _label(stack: list[dict[str, Any]]) -> str:
    """The user's innermost Python lines, or else a library's, as far out as the test."""
    python = (frame for frame in stack if frame["file"] and not frame["module"])
    frames = list(takewhile(lambda f: f["file"] != f"{_PACKAGE}/pytest_plugin.py", python))
    own = [frame for frame in frames if not _is_installed(frame["file"])]
    labels = (f"{f['function']} ({Path(f['file']).name}:{f['line']})" for f in own or frames)
    return " < ".join(list(labels)[:_FRAMES_SHOWN]) or "no Python line, as in a backward pass"


def _rises(process: dict[str, Any]) -> list[tuple[str, int]]:
    """A session's sites include older blocks, which are taken off here."""
    at_peak: Counter[str] = Counter()
    allocated: Counter[str] = Counter()
    for site in _each(process["spaces"], "sites"):
        if site["total_bytes"]:
            label = _label(site["stack"])
            at_peak[label] += site["bytes_at_peak"] - site["live_bytes"]
            allocated[label] += site["total_bytes"]
    for survivors in _each(process["session"]["spaces"], "still_live"):
        at_peak[_label(survivors["stack"])] += survivors["bytes"]
    return (at_peak & allocated).most_common()


def _each(spaces: Iterable[dict[str, Any]], key: str) -> Iterable[dict[str, Any]]:
    return (item for space in spaces for item in space[key])


class Rise:
    """Watches a space until `sites` or `close`. Only `sites` touches the file system."""

    def __init__(self, space: str, least_bytes: int) -> None:
        self._folder = Path(tempfile.gettempdir(), f"gpumemtrace-{os.urandom(8).hex()}")
        self._file = self._folder / "rise.gmts"
        options = _Options()
        options.spaces, options.path = encode(space), os.fsencode(self._file)
        options.min_peak_increase_bytes = min(least_bytes, 1 << 62)
        self._id = c_uint64()
        self._result = call("profile_start", b"rise", ctypes.byref(options), ctypes.byref(self._id))

    def _stop(self) -> int:
        # Without a struct to fill in, the library would log a line.
        return self._result or call("session_stop", self._id, ctypes.byref(Struct()))

    def close(self) -> None:
        """The session's folder does not exist, so this writes nothing."""
        self._stop()

    def sites(self) -> list[tuple[str, int]]:
        """Each line, and the bytes that it had added at the peak, largest first."""
        try:
            self._folder.mkdir(mode=0o700)
            check(self._stop())
            report = subprocess.run(
                [find_command(), "report", "--format", "json", self._file],
                env={name: value for name, value in os.environ.items() if name != "LD_PRELOAD"},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=_REPORT_SECONDS,
                check=True,
            )
        except (OSError, subprocess.SubprocessError) as error:
            raise NotMeasuredError(str(error)) from None
        finally:
            shutil.rmtree(self._folder, ignore_errors=True)
        return _rises(json.loads(report.stdout)["processes"][0])
