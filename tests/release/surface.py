"""Reads off a build what scripts depend on, as lists of lines. See README.md."""

import json
import re
import shutil
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from sim.simulator import driver_flags, simulate
from support.captures import MS, PEAK, SECOND, Capture, training_run
from support.harness import (
    GIB,
    LIBRARY,
    MIB,
    ROOT,
    execute,
    gpumemtrace,
    program,
    read_report,
    text_report,
)

RELEASE = Path(__file__).parent / "0.1.0"
# The keys whose values are words that a script compares.
WORDS = {"action", "category", "ended", "kind", "memory", "owner", "schema", "stack_end"}
FILTERS = ["--at", "oom"], ["--at", "5s"], ["--since", "1s"], ["--scope", "step"]


def pinned(title):
    return set((RELEASE / f"{title}.txt").read_text().splitlines())


def exports():
    table = execute("nm", "--dynamic", "--defined-only", LIBRARY).stdout
    # Whether the bounds of a section are listed depends on the linker.
    names = (line.split()[-1] for line in table.splitlines())
    return sorted(name for name in names if not name.startswith(("__start_", "__stop_")))


def promised_exports():
    return [name for name in exports() if name.startswith(("gpumemtrace_", "InitializeInjection"))]


def client(source, include=RELEASE / "include"):
    flags = "-iquote", include, *driver_flags()
    return program(RELEASE / "programs" / source, *flags)


def write_job(directory):
    """A job whose captures have what a short program's lack: ranks, growth and every ending."""
    trainer = training_run(100, rank=0, parent_pid=1)
    trainer.add("scope_span", scope=1, thread=100, start_ns=SECOND, end_ns=2 * SECOND)
    for kind in range(1, 5):
        trainer.add("error", id=1 + kind, kind=kind, count=1, call="cuMemcpy")
    trainer.write(directory, signal=9)

    server = Capture(101, rank=1)
    server.add("note", text="Host memory went unobserved.", unmeasured_kinds=1)
    device = server.gpu(1, "GPU-b")
    for step in range(1, 100):
        device.change(step * 100 * MS, server.line("leak"), 8 * MIB)
    device.change(MS * 9950, server.stack(("lost", "/project/app.py", 1), "cut"), MIB)
    owners = "pool_cache_bytes", "graph_cache_bytes", "other_process_bytes"
    costs = {"held_bytes": device.level, "used_bytes": device.level + 3 * GIB}
    server.add("breakdown", device=1, mark=PEAK, **costs, **dict.fromkeys(owners, GIB))
    growth = {"unexplained_growth_bytes": GIB, "unexplained_growth_since_ns": SECOND}
    server.add("device", device=1, uuid="GPU-b", name="Test GPU", capacity_bytes=80 * GIB, **growth)
    server.write(directory, status=None)
    return directory


def damaged_report(folder):
    """Only a report on a damaged run has warnings."""
    capture = Capture().write(folder / "damaged")
    capture.write_bytes(capture.read_bytes()[:-1] + b"?")
    return gpumemtrace("report", "--format", "json", capture).stdout


def make_runs(folder):
    """Run directories and session files that, between them, give every key a value."""
    sample = shutil.copytree(ROOT / "tests/samples/v1", folder / "sample")
    session = folder / "hunt.gmts"
    command = "sh", "-c", 'exec "$@"', "-", client("client.c"), session
    live = simulate(folder, *command, kernels="timed", depth=4, env={"RANK": 0}).directory
    return [sample, live, write_job(folder / "job"), session, *sorted(live.glob("*.gmts"))]


class Shapes:
    """The types, the words and the presence of every key in some JSON values."""

    def __init__(self):
        self.facts, self.objects = set(), defaultdict(list)

    def add(self, path, value):
        # Any figure is null where it was not measured.
        if value is not None:
            self.facts.add(f"{path} is {type(value).__name__}")
        if value is not None and path.rpartition(".")[2] in WORDS:
            self.facts.add(f"{path} can be {json.dumps(value)}")
        if isinstance(value, list):
            for item in value:
                self.add(f"{path}[]", item)
        if isinstance(value, dict):
            path = "frame" if path.endswith("stack[]") else path
            keyed_by_space = path.endswith(".usage")
            self.objects[path].append(set() if keyed_by_space else set(value))
            for key, item in value.items():
                self.add(f"{path}.{'SPACE' if keyed_by_space else key}", item)

    def lines(self):
        constant = (
            f"{path}.{key} is always there"
            for path, objects in self.objects.items()
            for key in set.intersection(*objects)
        )
        return sorted({*self.facts, *constant})


def json_facts(runs):
    shapes = Shapes()
    shapes.add("report", json.loads(damaged_report(runs[0].parent)))
    for run in runs:
        shapes.add("report", read_report(run))
        for filters in FILTERS:
            result = gpumemtrace("report", "--format", "json", *filters, run)
            # A filter is refused where the run has nothing that it names.
            if result.returncode == 0:
                shapes.add("report", json.loads(result.stdout))
        for line in text_report(run, "--format", "events").splitlines():
            shapes.add("event", json.loads(line))
    return shapes.lines()


def metrics(runs):
    facts = set()
    for text in (text_report(run, "--format", "prometheus") for run in runs):
        facts.update(map(" is ".join, re.findall(r"^# TYPE (\w+) (\w+)$", text, re.MULTILINE)))
        for name, labels in re.findall(r"^(\w+)\{(.*)\} ", text, re.MULTILINE):
            facts.update(f"{name} has label {label}" for label in re.findall(r'(\w+)="', labels))
    return sorted(facts)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        made = make_runs(Path(scratch))
        lists = {"exports": promised_exports(), "json": json_facts(made), "metrics": metrics(made)}
    for title, lines in lists.items():
        Path(sys.argv[1], f"{title}.txt").write_text("".join(f"{line}\n" for line in lines))
