"""Records what no simulator can tell. A record passes when it was made, whatever its figures."""

import re
import shutil
from functools import partial

from gpu.calls import log_calls
from gpu.checks import WITH_TOOLKIT, WITHOUT_PREALLOCATION, require
from gpu.trial import client, toolkit_folders
from scenarios.compare import device_of, scenario, shares
from support.harness import COMMAND


def machine(trial):
    trial.succeed("doctor", [COMMAND, "doctor"])
    trial.succeed("uname", ["uname", "-srm"])
    if shutil.which("nvidia-smi"):
        trial.run("nvidia-smi", ["nvidia-smi", "-q", "-d", "MEMORY,COMPUTE,PIDS"])


def measure(name, trial):
    """The driver's own behaviour, and then what the profiler makes of it."""
    command = client(name)
    figures = trial.plain(command, WITH_TOOLKIT).printed
    trial.keep("figures.json", figures)
    trial.notes += figures.get("notes", [])
    trial.processes(trial.profiled(command, WITH_TOOLKIT, host="off"))


def pinned_mappings(trial):
    """With host tracking, to show whether the profiler counts that memory under mmap too."""
    command = client("pinned_mappings.py")
    trial.keep("figures.json", trial.plain(command).printed)
    trial.processes(trial.profiled(command))


def private_tables(trial):
    """What cuBLAS took from the device beyond what passed the hooks."""
    finished, calls = log_calls(client("with_cublas.py"), trial, folders=toolkit_folders())
    owners = shares(device_of(trial.processes(finished)[0])["at_end"])
    seen = {name: owners.get(name) or 0 for name in ("libcublas", "loaded kernels")}
    taken = finished.printed["taken_bytes"]
    unseen = taken - sum(seen.values())
    tables = calls.get("not hooked", {}).get("cuGetExportTable", {}).get("results", {})
    figures = {"taken_bytes": taken, "seen_bytes": seen, "unseen_bytes": unseen}
    trial.keep("figures.json", {**figures, "tables_asked_for": sum(tables.values())})
    trial.notes.append(f"{unseen / 2**20:.0f} of {taken / 2**20:.0f} MiB passed no hook")


def step_times(trial):
    usage = trial.succeed("help", [COMMAND, "run", "--help"]).read("stdout")
    modes = re.search(r"--host .*: (.*) \(default", usage)[1].split(", ")
    require("off" in modes, f"the modes of HOST were read as {modes}")
    command = client("framework_work.py", "training")
    times = {"plain": trial.plain(command).printed}
    runs = {"poll-off": {"host": "off", "poll": "off"}}
    runs.update({f"host-{mode}": {"host": mode} for mode in reversed(modes)})
    for name, settings in runs.items():
        times[name] = trial.profiled(command, name=name, **settings).printed
        trial.keep("figures.json", times)
    trial.notes += [f"{name} {each['step_seconds'] * 1000:.2f} ms" for name, each in times.items()]


def framework_calls(work):
    return partial(log_calls, client("framework_work.py", work), env=WITHOUT_PREALLOCATION)


DRIVER_RECORDS = {
    "record: machine": machine,
    "record: query times": partial(measure, "query_times.py"),
    "record: sizes": partial(measure, "sizes.py"),
    "record: pinned mappings": pinned_mappings,
    "record: pid namespace": partial(measure, "pid_namespace.py"),
    "record: calls of a scenario": partial(log_calls, scenario("basics")),
}
FRAMEWORK_RECORDS = {
    "record: private tables of cuBLAS": private_tables,
    "record: calls of PyTorch with cuBLAS": framework_calls("cublas"),
    "record: calls of PyTorch with cuDNN": framework_calls("cudnn"),
    "record: calls of PyTorch with Triton": framework_calls("triton"),
    "record: calls of CuPy": framework_calls("cupy"),
    "record: calls of JAX": framework_calls("jax"),
    "record: training step": step_times,
}
