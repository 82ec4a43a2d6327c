"""Which lines hold a space's memory or raised its level, from a session of the C API.

Each object belongs to one thread.
"""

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
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from typing import Any

from ._figures import Struct, memory_stats
from ._library import NotMeasuredError, call, check, encode, find_command
from ._sizes import Rows

_PACKAGE = os.path.dirname(__file__)
_RUNNERS = f"{_PACKAGE}/pytest_plugin.py", f"{_PACKAGE}/_notebook.py"
_REPORT_SECONDS = 120
_FRAMES_SHOWN = 3
# A host's sites can take gigabytes of JSON.
_HOST_SITES = 2000


@dataclass(frozen=True)
class Site:
    """The blocks of all the stacks that have the same innermost lines."""

    lines: str
    """Such as `forward (model.py:12) < train (train.py:40)`."""
    bytes: int
    blocks: int

    def __str__(self) -> str:
        return self.lines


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
    """The user's innermost Python lines, or else a library's, as far out as the test or cell."""
    python = (frame for frame in stack if frame["file"] and not frame["module"])
    frames = list(takewhile(lambda f: f["file"] not in _RUNNERS, python))
    own = [frame for frame in frames if not _is_installed(frame["file"])]
    labels = (f"{f['function']} ({Path(f['file']).name}:{f['line']})" for f in own or frames)
    return " < ".join(list(labels)[:_FRAMES_SHOWN]) or "no Python line, as in a backward pass"


def _each(spaces: Iterable[dict[str, Any]], key: str) -> Iterable[dict[str, Any]]:
    return (item for space in spaces for item in space[key])


def _merge(parts: Iterable[tuple[list[dict[str, Any]], int, int]]) -> list[Site]:
    """Takes stacks with their bytes and blocks. Largest first."""
    sizes: Counter[str] = Counter()
    counts: Counter[str] = Counter()
    for stack, size, blocks in parts:
        label = _label(stack)
        sizes[label] += size
        counts[label] += blocks
    return [Site(label, size, counts[label]) for label, size in sizes.most_common() if size > 0]


class Window:
    """Watches a space until it is read or closed. Only reading touches the file system."""

    def __init__(self, space: str, least_bytes: int = 0, most_sites: int = 0) -> None:
        self._folder = Path(tempfile.gettempdir(), f"gpumemtrace-{os.urandom(8).hex()}")
        self._file = self._folder / "window.gmts"
        self._filters = ["--top", str(most_sites)] if most_sites else []
        options = _Options()
        options.spaces, options.path = encode(space), os.fsencode(self._file)
        options.min_peak_increase_bytes = min(least_bytes, 1 << 62)
        self._id = c_uint64()
        self._result = call("profile_start", b"rise", ctypes.byref(options), ctypes.byref(self._id))

    def _stop(self) -> int:
        # Without a struct to fill in, the library would log a line.
        return self._result or call("session_stop", self._id, ctypes.byref(Struct()))

    def __enter__(self) -> Window:
        return self

    def __exit__(self, *exception: object) -> None:
        """The session's folder does not exist, so this writes nothing."""
        self._stop()

    @cached_property
    def _process(self) -> Any:
        try:
            self._folder.mkdir(mode=0o700)
            check(self._stop())
            report = subprocess.run(
                [find_command(), "report", "--format", "json", *self._filters, self._file],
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
        return json.loads(report.stdout)["processes"][0]

    def _survivors(self) -> list[tuple[list[dict[str, Any]], int, int]]:
        kept = _each(self._process["session"]["spaces"], "still_live")
        return [(each["stack"], each["bytes"], each["blocks"]) for each in kept]

    def survivors(self) -> list[Site]:
        """What was allocated in the window and is still held."""
        return _merge(self._survivors())

    def live(self) -> list[Site]:
        sites = _each(self._process["spaces"], "sites")
        return _merge((site["stack"], site["live_bytes"], site["live_blocks"]) for site in sites)

    def rises(self) -> list[Site]:
        """What each line had added at the peak. A session's sites include older blocks."""
        used = [site for site in _each(self._process["spaces"], "sites") if site["total_bytes"]]
        totals = _merge((site["stack"], site["total_bytes"], 0) for site in used)
        most = {site.lines: site.bytes for site in totals}
        since_peak = [
            (
                s["stack"],
                s["bytes_at_peak"] - s["live_bytes"],
                s["blocks_at_peak"] - s["live_blocks"],
            )
            for s in used
        ]
        sites = (
            replace(site, bytes=min(site.bytes, most[site.lines]))
            for site in _merge(since_peak + self._survivors())
            if site.lines in most
        )
        return sorted(sites, key=lambda site: -site.bytes)


def top_sites(space: str = "pool:torch", count: int = 10) -> Rows[Site]:
    """The lines that hold most of a space now, largest first."""
    if count < 0:
        raise ValueError(f"the count must not be negative, but is {count}")
    if not memory_stats(space).live_bytes:
        return Rows([])
    with Window(space, most_sites=_HOST_SITES if space.strip().lower() == "host" else 0) as window:
        return Rows(window.live()[:count])
