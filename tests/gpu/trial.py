"""Runs the programs of one check, within its time, and keeps all that they leave."""

import contextlib
import json
import os
import shlex
import signal
import subprocess
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path

from support.harness import BUILD, COMMAND, LIBRARY, environment, preloaded

CLIENTS = Path(__file__).resolve().parent / "clients"
RUN_SECONDS = 90
KILL_SECONDS = 2


class NotAvailableError(Exception):
    """What the check needs is missing, or fails without the profiler too."""


class FailedError(Exception):
    """A program ran out of time, or failed where it must not."""


def client(name, *arguments):
    return [sys.executable, CLIENTS / name, *arguments]


def other_preloads():
    entries = os.environ.get("LD_PRELOAD", "").replace(" ", ":").split(":")
    return [entry for entry in entries if entry and Path(entry).name != LIBRARY.name]


def search_path(*, first=(), last=()):
    folders = [*first, os.environ.get("LD_LIBRARY_PATH"), *last]
    return {"LD_LIBRARY_PATH": ":".join(str(folder) for folder in folders if folder)}


def toolkit_folders():
    """Where NVIDIA's libraries may be, for the programs that have no run path to them."""
    wheels = (lib for entry in sys.path for lib in Path(entry).glob("nvidia/*/lib"))
    return [Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"), "lib64"), *wheels]


@dataclass
class Finished:
    place: Path
    status: int

    def read(self, stream):
        return (self.place / stream).read_text(errors="replace")

    @property
    def complaint(self):
        lines = self.read("stderr").partition("\ngpumemtrace: ")[0].strip().splitlines()
        return ": ".join([f"status {self.status}", *lines[-1:]])

    @property
    def printed(self):
        """The JSON that the program printed last."""
        return json.loads(self.read("stdout").splitlines()[-1])


@dataclass
class Trial:
    folder: Path  # Goes into the archive.
    scratch: Path  # Shared by all checks, and thrown away.
    deadline: float  # By time.monotonic.
    notes: list = field(default_factory=list)

    def run(self, name, command, env=None):
        """Its output goes to the subfolder `name`. None of its processes outlives the call."""
        place = self.folder / name
        place.mkdir(parents=True)
        words = [str(word) for word in command]
        variables = {
            "LD_PRELOAD": ":".join(other_preloads()) or None,
            "SCENARIO_AVOIDS_MANAGED": 1,
            "CUDA_CACHE_PATH": self.scratch / "cuda",
            "CUPY_CACHE_DIR": self.scratch / "cupy",
            "TRITON_CACHE_DIR": self.scratch / "triton",
            **(env or {}),
        }
        start = time.monotonic()
        seconds = min(RUN_SECONDS, self.deadline - start)
        with open(place / "stdout", "wb") as stdout, open(place / "stderr", "wb") as stderr:
            child = subprocess.Popen(
                words,
                env=environment(variables),
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
            )
        try:
            return Finished(place, child.wait(seconds))
        except subprocess.TimeoutExpired:
            raise FailedError(f"the {name} run was stopped after {max(seconds, 0):.0f} s") from None
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)
            # A process that is stuck in the kernel's driver may not even die.
            with contextlib.suppress(subprocess.TimeoutExpired):
                child.wait(KILL_SECONDS)
            ending = f"status {child.returncode} after {time.monotonic() - start:.2f} s"
            (place / "command").write_text(f"{shlex.join(words)}\n{ending}\n")

    def succeed(self, name, command, env=None):
        finished = self.run(name, command, env)
        if finished.status != 0:
            raise FailedError(f"the {name} run gave {finished.complaint}")
        return finished

    def plain(self, command, env=None):
        """The only way to a skip: the program fails without the profiler."""
        if not Path(command[0]).exists():
            raise NotAvailableError(f"{Path(command[0]).name} was not built; it needs nvcc")
        finished = self.run("plain", command, env)
        if BUILD in Path(command[0]).parents and "version `GLIBC_" in finished.read("stderr"):
            raise FailedError(f"the suite was built for a newer glibc: {finished.complaint}")
        if finished.status != 0:
            raise NotAvailableError(f"without the profiler, {finished.complaint}")
        return finished

    def library(self):
        """By a link, since LD_PRELOAD cannot hold the spaces that the suite's own path may have."""
        link = self.scratch / "build"
        if not link.exists():
            link.symlink_to(BUILD)
        return link / LIBRARY.name

    def profiled(self, command, env=None, name="profiled", **settings):
        preload = {"LD_PRELOAD": ":".join([str(self.library()), *other_preloads()])}
        directory = str(self.folder / name / "run").replace("%", "%%")
        variables = preloaded(directory, {**preload, **(env or {})}, report="stderr", **settings)
        finished = self.succeed(name, command, variables)
        if not (finished.place / "run" / "report.txt").exists():
            raise FailedError(f"the {name} run left no report")
        return finished

    def processes(self, finished):
        """Those of a profiled run's JSON report, the root first."""
        command = [COMMAND, "report", "--format", "json", "--top", 100, finished.place / "run"]
        report = self.succeed(f"{finished.place.name}/json", command).printed
        return sorted(report["processes"], key=lambda process: not process["root"])

    def both(self, command, env=None, **settings):
        """Runs without the profiler, then with it. Gives the root process and what it printed."""
        self.plain(command, env)
        finished = self.profiled(command, env, **settings)
        return self.processes(finished)[0], finished.printed

    def keep(self, name, figures):
        (self.folder / name).write_text(json.dumps(figures, indent=1) + "\n")
