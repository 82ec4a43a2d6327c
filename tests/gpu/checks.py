"""The checks for a real device. Oracles: a scenario's book, the driver, NVML and the frameworks."""

import json
import sys
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from harness import execute, find_space, preloaded, read_report
from scenarios.compare import MIB, ROUTES, SCENARIOS, device_of, differences, scenario, shares

CLIENTS = Path(__file__).resolve().parent / "clients"
SKIP_STATUSES = (77, 127)  # The program's own "cannot run here", and a library that is missing.
# A driver's figure moves by its page size and its own small pools, and with any other process.
SLACK = 32 * MIB


class NotAvailableError(Exception):
    """The machine lacks what a check needs."""


def profile(folder, *command, env=None, **settings):
    """The report's processes, the root first, and the JSON that the program printed last."""
    result = execute(*command, env=preloaded(folder / "run", env, **settings), timeout=600)
    if result.returncode in SKIP_STATUSES:
        raise NotAvailableError(result.stderr.strip().rpartition("\n")[2])
    assert result.returncode == 0, f"status {result.returncode}: {result.stderr}"
    processes = sorted(read_report(folder / "run")["processes"], key=lambda each: not each["root"])
    return processes, json.loads(result.stdout.splitlines()[-1])


def assert_equal(reported, expected):
    assert reported == expected, f"reported {reported}, expected {expected}"


def assert_close(reported, expected):
    assert abs(reported - expected) <= SLACK, f"reported {reported}, expected about {expected}"


def against_the_book(command, folder, **settings):
    if not Path(command[0]).exists():
        raise NotAvailableError("it was built without nvcc")
    (process, *_), book = profile(folder, *command, validate="on", **settings)
    assert_equal(differences(process, book), {})
    assert_equal(process["errors"], [])
    return process, book["notes"]


def bad_frees(folder):
    (process,), book = profile(folder, *scenario("bad_frees"))
    assert_equal({error["kind"]: error["address"] for error in process["errors"]}, book["notes"])


def kernels_in_flight(folder):
    process, notes = against_the_book(scenario("kernels"), folder)
    assert_equal(process["probe"]["kernels_in_flight"], notes["kernels_in_flight"])


def pool_cache(folder):
    process, notes = against_the_book(scenario("pools"), folder)
    assert_equal(shares(device_of(process)["at_end"])["pool cache"], notes["pool_cache_bytes"])


def breakdown(folder):
    process, notes = against_the_book(scenario("breakdown"), folder)
    device = device_of(process)
    for moment, free in ((device, "free_at_peak"), (device["at_end"], "free_at_end")):
        explained = sum(size or 0 for size in shares(moment).values())
        assert_close(explained, device["capacity_bytes"] - notes[free])
    assert shares(device).get("CUDA context"), "the context's cost was not measured"


def is_installed(package):
    """A bare folder of that name, such as tests/torch, has no origin and does not count."""
    spec = find_spec(package)
    return spec is not None and spec.origin is not None


def client(folder, name, package=None, env=None):
    if package and not is_installed(package):
        raise NotAvailableError(f"{package} is not installed for {sys.executable}")
    (process, *_), counters = profile(folder, sys.executable, CLIENTS / name, env=env, host="off")
    assert_equal(process["errors"], [])
    return process, counters


def nvml(folder):
    process, counters = client(folder, "with_nvml.py")
    owners = shares(device_of(process)["at_end"])
    owners.pop("other processes", None)
    assert_close(sum(size or 0 for size in owners.values()), counters["process_bytes"])


def cublas(folder):
    process, counters = client(folder, "with_cublas.py")
    at_end = device_of(process)["at_end"]
    assert 0 < shares(at_end).get("libcublas", 0) <= counters["taken_bytes"] + SLACK, at_end
    assert_close(at_end["used_bytes"], counters["used_bytes"])


def pytorch(configuration, folder):
    env = {"PYTORCH_CUDA_ALLOC_CONF": configuration}
    process, counters = client(folder, "with_torch.py", "torch", env)
    assert_equal(find_space(process, "pool", 0, "torch")["peak_bytes"], counters["allocated"])
    assert_equal(find_space(process, "device", 0)["peak_bytes"], counters["reserved"])


def cupy(folder):
    process, counters = client(folder, "with_cupy.py", "cupy")
    assert_equal(find_space(process, "device", 0)["peak_bytes"], counters["pool_bytes"])


def jax(folder):
    env = {"XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
    process, counters = client(folder, "with_jax.py", "jax", env)
    assert_close(find_space(process, "device", 0)["peak_bytes"], counters["pool_bytes"])


BOOKED = (
    "arrays",
    "vmm",
    "graphs",
    "contexts",
    "ipc",
    "oom",
    "transfers",
    "callback_and_fork",
    "random_turns",
)
CHECKS = {
    **{
        f"scenario: basics by {route}": partial(against_the_book, scenario("basics", route=route))
        for route in ROUTES
    },
    **{f"scenario: {name}": partial(against_the_book, scenario(name)) for name in BOOKED},
    "scenario: timed capture": partial(against_the_book, scenario("slow_capture"), kernels="timed"),
    "scenario: bad frees": bad_frees,
    "scenario: kernels in flight": kernels_in_flight,
    "driver: pool cache": pool_cache,
    "driver: cuMemGetInfo": breakdown,
    "driver: NVML": nvml,
    "nvcc: static": partial(against_the_book, [SCENARIOS / "nvcc-static"]),
    "nvcc: shared": partial(against_the_book, [SCENARIOS / "nvcc-shared"]),
    "library: cuBLAS": cublas,
    "library: PyTorch": partial(pytorch, "expandable_segments:False"),
    "library: PyTorch, expandable segments": partial(pytorch, "expandable_segments:True"),
    "library: CuPy": cupy,
    "library: JAX": jax,
}
