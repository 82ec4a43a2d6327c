"""The checks for a real device. Oracles: a scenario's book, the driver, NVML and the frameworks."""

from functools import partial

from gpu.trial import FailedError, NotAvailableError, client, search_path, toolkit_folders
from scenarios.compare import ROUTES, SCENARIOS, device_of, differences, scenario, shares
from support.harness import COMMAND, MIB, find_space

# A driver's figure moves by its page size and its own small pools, and with any other process.
SLACK = 32 * MIB
NEIGHBOURS = ("other processes", "processes not visible here")
WITH_TOOLKIT = search_path(last=toolkit_folders())
WITHOUT_PREALLOCATION = {"XLA_PYTHON_CLIENT_PREALLOCATE": "false"}


def require(condition, complaint):
    """Unlike `assert`, it also holds under PYTHONOPTIMIZE."""
    if not condition:
        raise FailedError(complaint)


def require_equal(reported, expected):
    require(reported == expected, f"reported {reported}, expected {expected}")


def require_close(reported, expected):
    require(abs(reported - expected) <= SLACK, f"reported {reported}, expected about {expected}")


def doctor(trial):
    finished = trial.run("verify", [COMMAND, "doctor", "--verify"], WITH_TOOLKIT)
    if finished.status == 2 and "even without the profiler" in finished.complaint:
        raise NotAvailableError(finished.complaint)
    lines = finished.read("stdout").splitlines()
    mismatches = [line for line in lines if line.startswith("MISMATCH")]
    require(finished.status == 0, "\n".join([finished.complaint, *mismatches]))
    trial.notes.append(lines[-1])


def against_the_book(command, trial, env=None, **settings):
    process, book = trial.both(command, {**WITH_TOOLKIT, **(env or {})}, validate="on", **settings)
    require_equal(differences(process, book), {})
    require_equal(process["errors"], [])
    return process, book["notes"]


def bad_frees(trial):
    process, book = trial.both(scenario("bad_frees"))
    require_equal({error["kind"]: error["address"] for error in process["errors"]}, book["notes"])


def kernels_in_flight(trial):
    process, notes = against_the_book(scenario("kernels"), trial)
    require_equal(process["probe"]["kernels_in_flight"], notes["kernels_in_flight"])


def pool_cache(trial):
    process, notes = against_the_book(scenario("pools"), trial)
    require_equal(shares(device_of(process)["at_end"])["pool cache"], notes["pool_cache_bytes"])


def withheld_bytes(trial):
    """What an MPS limit adds to cuMemGetInfo's total less its free figure. None without NVML."""
    return trial.succeed("limit", client("find_limit.py")).printed["withheld_bytes"]


def breakdown(trial):
    process, notes = against_the_book(scenario("breakdown"), trial)
    device, withheld = device_of(process), withheld_bytes(trial)
    for moment, free in ((device, "free_at_peak"), (device["at_end"], "free_at_end")):
        explained = sum(size or 0 for size in shares(moment).values())
        require_close(explained, device["capacity_bytes"] - notes[free] - (withheld or 0))
    if withheld is None:
        trial.notes.append("without NVML, the context's cost cannot be measured")
    else:
        require(shares(device).get("CUDA context"), "the context's cost was not measured")


def against_counters(trial, name, env=None):
    process, counters = trial.both(client(name), env, host="off")
    require_equal(process["errors"], [])
    return process, counters


def owned(process, is_wanted):
    owners = shares(device_of(process)["at_end"])
    return sum(size or 0 for owner, size in owners.items() if is_wanted(owner))


def nvml(trial):
    process, counters = against_counters(trial, "with_nvml.py")
    ours = owned(process, lambda owner: owner not in (*NEIGHBOURS, "unexplained"))
    require_close(ours, counters["process_bytes"])


def neighbours(trial):
    process, counters = against_counters(trial, "with_neighbour.py")
    require_close(owned(process, lambda owner: owner in NEIGHBOURS), counters["other_bytes"])


def rounding(trial):
    process, counters = against_counters(trial, "odd_blocks.py")
    reported = owned(process, lambda owner: owner == "driver rounding")
    require_close(reported, counters["rounding_bytes"])
    trial.notes.append(f"{reported / MIB:.0f} MiB")


def polling_off(trial):
    process, _ = against_the_book(scenario("breakdown"), trial, poll="off")
    require_equal(device_of(process)["at_end"]["used_bytes"], None)


def cublas(trial):
    process, counters = against_counters(trial, "with_cublas.py", WITH_TOOLKIT)
    at_end = device_of(process)["at_end"]
    require(0 < shares(at_end).get("libcublas", 0) <= counters["taken_bytes"] + SLACK, at_end)
    require_close(at_end["used_bytes"], counters["used_bytes"] - (withheld_bytes(trial) or 0))


def pytorch(configuration, trial):
    env = {"PYTORCH_CUDA_ALLOC_CONF": configuration, "PYTORCH_ALLOC_CONF": None}
    process, counters = against_counters(trial, "with_torch.py", env)
    require_equal(find_space(process, "pool", 0, "torch")["peak_bytes"], counters["allocated"])
    require_equal(find_space(process, "device", 0)["peak_bytes"], counters["reserved"])


def cupy(trial):
    process, counters = against_counters(trial, "with_cupy.py")
    require_equal(find_space(process, "pool", 0, "cupy")["peak_bytes"], counters["peak_used_bytes"])
    require_equal(find_space(process, "device", 0)["peak_bytes"], counters["pool_bytes"])


def jax(trial):
    process, counters = against_counters(trial, "with_jax.py", WITHOUT_PREALLOCATION)
    require_close(find_space(process, "device", 0)["peak_bytes"], counters["pool_bytes"])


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
    "doctor --verify": doctor,
    **{
        f"scenario: basics by {route}": partial(against_the_book, scenario("basics", route=route))
        for route in ROUTES
    },
    **{f"scenario: {name}": partial(against_the_book, scenario(name)) for name in BOOKED},
    "scenario: managed": partial(
        against_the_book, scenario("managed"), env={"SCENARIO_AVOIDS_MANAGED": None}
    ),
    "scenario: timed capture": partial(against_the_book, scenario("slow_capture"), kernels="timed"),
    "scenario: bad frees": bad_frees,
    "scenario: kernels in flight": kernels_in_flight,
    "scenario: polling off": polling_off,
    "driver: pool cache": pool_cache,
    "driver: cuMemGetInfo": breakdown,
    "driver: NVML": nvml,
    "driver: other processes": neighbours,
    "driver: rounding": rounding,
    "nvcc: static": partial(against_the_book, [SCENARIOS / "nvcc-static"]),
    "nvcc: shared": partial(against_the_book, [SCENARIOS / "nvcc-shared"]),
}
FRAMEWORK_CHECKS = {
    "library: cuBLAS": cublas,
    "library: PyTorch": partial(pytorch, "expandable_segments:False"),
    "library: PyTorch, expandable segments": partial(pytorch, "expandable_segments:True"),
    "library: CuPy": cupy,
    "library: JAX": jax,
}
