"""Profiles a program with the logging layer (layer.c) beneath the profiler, and sums up its log."""

import collections
import statistics

from gpu.checks import require
from gpu.trial import FailedError, client, search_path
from support.harness import BUILD

LAYER = BUILD / "layer"


def layer_folder(trial):
    """The layer under the libraries' names, and the libraries under those that it asks for."""
    folder = trial.scratch / "layer"
    if not folder.exists():
        paths = trial.succeed("libraries", client("find_device.py")).printed["libraries"]
        folder.mkdir()
        for name, path in paths.items():
            (folder / f"{name}.beneath").symlink_to(path)
            for suffix in ".so", ".so.1":
                (folder / f"{name}{suffix}").symlink_to(LAYER / f"{name}.so.1")
    return folder


def base_name(function):
    return function.partition("_")[0]


def summarise(log):
    """{"hooked" | "profiler's own" | "not hooked": {function: its results and durations}}"""
    hooks = set(map(base_name, (LAYER / "hooks.txt").read_text().split()))
    calls = collections.defaultdict(lambda: collections.defaultdict(list))
    with open(log) as lines:
        for _, duration, _, caller, name, result, *_ in map(str.split, lines):
            kind = "hooked" if base_name(name) in hooks else "profiler's own"
            calls["not hooked" if caller == "program" else kind][name].append((result, duration))
    return {
        kind: {name: figures_of(rows) for name, rows in sorted(functions.items())}
        for kind, functions in calls.items()
    }


def figures_of(rows):
    durations = [int(duration) for _, duration in rows]
    return {
        "results": collections.Counter(result for result, _ in rows),
        "median_ns": statistics.median_low(durations),
        "longest_ns": max(durations),
        "total_ns": sum(durations),
    }


def log_calls(command, trial, env=None, folders=()):
    """Gives the profiled run, and the summary that it also keeps as calls.json."""
    env = {**search_path(last=folders), **(env or {})}
    trial.plain(command, env)
    env.update(search_path(first=[layer_folder(trial)], last=folders))
    log = trial.folder / "calls.tsv"
    try:
        finished = trial.profiled(command, {**env, "LAYER_LOG": log}, host="off")
    except FailedError as error:
        alone = trial.run("layer", command, {**env, "LAYER_LOG": trial.folder / "layer.tsv"})
        raise FailedError(f"{error}; the layer alone gave status {alone.status}") from None
    require(log.exists(), "the program reached the driver without passing the layer")
    summary = summarise(log)
    trial.keep("calls.json", summary)
    require({"hooked", "profiler's own"} <= summary.keys(), f"the log has only {list(summary)}")
    return finished, summary
