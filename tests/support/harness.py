"""Builds small programs, runs them under the profiler, and reads the reports."""

import fcntl
import hashlib
import json
import os
import subprocess
import uuid
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent
ROOT = TESTS.parent
BUILD = ROOT / os.environ.get("BUILD", "build")
LIBRARY = BUILD / "libgpumemtrace.so"
COMMAND = BUILD / "gpumemtrace"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "gpumemtrace"
KIB, MIB, GIB = 1 << 10, 1 << 20, 1 << 30
# The same in every worker of one pytest run.
SESSION = os.environ.get("PYTEST_XDIST_TESTRUNUID") or uuid.uuid4().hex
LAUNCHER_VARIABLES = ("GPUMEMTRACE_", "_GPUMEMTRACE_", "SLURM_", "PMI", "OMPI_", "RANK")


def environment(extra=None):
    """The tests' environment, without anything that steers the profiler. None unsets a name."""
    clean = {k: v for k, v in os.environ.items() if not k.startswith(LAUNCHER_VARIABLES)}
    merged = {**clean, "LD_PRELOAD": None, "DEBUGINFOD_URLS": None, **(extra or {})}
    return {name: str(value) for name, value in merged.items() if value is not None}


def execute(*command, env=None, timeout=120, **options):
    """Runs a command to its end and captures its output as text."""
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    return subprocess.run(
        [str(word) for word in command],
        env=environment(env),
        capture_output=True,
        encoding="utf-8",
        errors="surrogateescape",
        timeout=timeout,
        check=False,
        **options,
    )


def succeed(*command, **options):
    result = execute(*command, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result


def gpumemtrace(*arguments, **options):
    return execute(COMMAND, *arguments, **options)


@cache
def cuda_headers():
    """The folder to pass to the compiler for cuda.h."""
    return execute(ROOT / "scripts" / "find-cuda-headers").stdout.strip()


def make_once(folder, make):
    """Calls make() to fill a folder, unless another worker of this session has done so."""
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / ".session", "a+") as stamp:
        fcntl.flock(stamp, fcntl.LOCK_EX)
        stamp.seek(0)
        if stamp.read() != SESSION:
            make()
            stamp.truncate(0)
            stamp.write(SESSION)


@cache
def program(path, *flags, name=None):
    """Compiles a C or C++ file; a name ending in .so is a library."""
    key = hashlib.sha256(repr((str(path), flags, name)).encode()).hexdigest()[:12]
    output = BUILD / "programs" / key / (name or path.stem)
    compiler = ["g++"] if path.suffix == ".cpp" else ["gcc", "-std=gnu11", "-D_GNU_SOURCE"]
    common = ["-O1", "-g", "-Wall", "-Wextra", "-Werror", "-fno-builtin", "-pthread"]
    shared = ["-shared", "-fPIC"] if ".so" in output.suffixes else []
    includes = [f"-I{ROOT}", f"-I{ROOT / 'include'}"]
    command = *compiler, *common, *shared, *includes, path, *flags, "-ldl", "-o", output
    make_once(output.parent, lambda: succeed(*command))
    return output


def text_report(directory, *filters):
    return succeed(COMMAND, "report", *filters, directory).stdout


def read_report(directory, *filters):
    return json.loads(text_report(directory, "--format", "json", *filters))


def find_space(process, kind, device=None, pool=None):
    """The one space of a process in a JSON report that fits."""
    (found,) = (
        space
        for space in process["spaces"]
        if space["kind"] == kind
        and device in (None, space["device"])
        and pool in (None, space["pool"])
    )
    return found


def sites_in(space, function):
    """The sites whose stack passes through a function."""
    return [
        site
        for site in space["sites"]
        if any((frame["function"] or "").split("(")[0] == function for frame in site["stack"])
    ]


def total(space, function, figure):
    return sum(site[figure] for site in sites_in(space, function))


@dataclass
class Run:
    """A finished program and its run directory."""

    status: int
    stdout: str
    stderr: str
    directory: Path

    @cached_property
    def report(self):
        return read_report(self.directory)

    @property
    def process(self):
        (only,) = self.report["processes"]
        return only

    def space(self, kind, device=None, pool=None):
        return find_space(self.process, kind, device, pool)


def preloaded(directory, env=None, **settings):
    """The variables that profile into a directory. Settings are named in lower case."""
    variables = {f"GPUMEMTRACE_{k.upper()}": v for k, v in {"report": "off", **settings}.items()}
    return {"LD_PRELOAD": LIBRARY, "GPUMEMTRACE_OUTPUT": directory, **variables, **(env or {})}
