"""Reads resident memory from /proc, and from a JSON report, so that the two can be compared."""

import contextlib
import os
import re
import subprocess
import time
from pathlib import Path

import pytest
from support.harness import environment, preloaded, read_report


def kernel_figure(pid, file, key):
    return (
        int(
            re.search(rf"^{key}:\s+(\d+)", Path(f"/proc/{pid}/{file}").read_text(), re.MULTILINE)[1]
        )
        << 10
    )


def tree_of(pid):
    tasks = Path(f"/proc/{pid}/task").glob("*/children")
    children = [int(child) for task in tasks for child in task.read_text().split()]
    return [pid, *(each for child in children for each in tree_of(child))]


def owners(account):
    return {row["owner"]: row["bytes"] for row in account["breakdown"]}


def near(size, slack=0):
    return pytest.approx(size, rel=0.05, abs=slack)


def check_account(account, size):
    """It adds up, to within 5% of the kernel's figure, and leaves under 5% unexplained."""
    whole = account.get("peak_bytes", account.get("bytes"))
    assert whole == near(size), owners(account)
    assert sum(owners(account).values()) == whole
    assert owners(account)["unexplained"] < whole / 20, owners(account)


class Held:
    """A profiled program that prints "ready" at its peak, and goes on at the end of its input."""

    def __init__(self, folder, *command, env=None, **settings):
        self.directory = folder / "run"
        self.child = subprocess.Popen(
            [str(word) for word in command],
            env=environment(preloaded(self.directory, env, **settings)),
            cwd=folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def measure(self, seconds=1.5):
        """Waits for a survey, and notes what /proc says."""
        assert self.child.stdout.readline() == "ready\n", self.child.communicate()
        self.measure_now(seconds)
        return self

    def measure_now(self, seconds):
        time.sleep(seconds)
        pids = tree_of(self.child.pid)
        self.resident = {pid: kernel_figure(pid, "smaps_rollup", "Rss") for pid in pids}
        self.proportional = sum(kernel_figure(pid, "smaps_rollup", "Pss") for pid in pids)
        self.peak = kernel_figure(self.child.pid, "status", "VmHWM")

    def finish(self):
        self.stdout, self.stderr = self.child.communicate(timeout=120)
        assert self.child.returncode == 0, self.stderr
        self.report = read_report(self.directory, "--top", 50)
        (self.host,) = self.report["hosts"]
        *_, self.process = (
            each for each in self.report["processes"] if each["pid"] == self.child.pid
        )
        self.kinds = [finding["kind"] for finding in self.report["findings"]]
        return self


@contextlib.contextmanager
def limited_cgroup(limit):
    """A new cgroup inside the tests' own. Gives the words that start a command in it."""
    lines = Path("/proc/self/cgroup").read_text()
    old = re.search(r"[:,]memory:(.*)", lines)
    parent = (
        f"/sys/fs/cgroup/memory{old[1]}"
        if old
        else "/sys/fs/cgroup" + lines.split("::")[-1].strip()
    )
    folder = Path(parent) / f"gpumemtrace-test-{os.getpid()}"
    try:
        try:
            folder.mkdir()
            (folder / ("memory.limit_in_bytes" if old else "memory.max")).write_text(str(limit))
        except OSError:
            pytest.skip("no memory cgroup can be made here")
        if len(Path("/proc/swaps").read_text().splitlines()) > 1:
            (folder / ("memory.swappiness" if old else "memory.swap.max")).write_text("0")
        yield "sh", "-c", 'echo $$ > "$0" && exec "$@"', folder / "cgroup.procs"
    finally:
        for _ in range(50):
            with contextlib.suppress(OSError):
                folder.rmdir()
            if not folder.exists():
                break
            time.sleep(0.1)
