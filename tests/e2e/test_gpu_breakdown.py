"""Costs that are planted in the simulator come back under the right names."""

import pytest
from harness import read_report
from scenarios.compare import MIB, device_of, scenario, shares
from sim.simulator import strictly

CONTEXT, MODULE, KERNEL, HIDDEN, OTHER = (
    300 * MIB + 1,
    20 * MIB + 2,
    MIB + 4,
    77 * MIB + 8,
    999 * MIB,
)
PLANTED = {
    "context_bytes": CONTEXT,
    "module_bytes": MODULE,
    "kernel_bytes": KERNEL,
    "hidden_bytes": HIDDEN,
}
COSTS = {"CUDA context": CONTEXT, "loaded kernels": MODULE + 2 * KERNEL, "unexplained": HIDDEN}


def known(moment):
    return {owner: size for owner, size in shares(moment).items() if size is not None}


@pytest.mark.parametrize("other", [0, OTHER])
def test_planted_costs_at_the_peak_the_oom_and_the_end(tmp_path, other):
    machine = {**PLANTED, "other_bytes": other, "reserved_bytes": "400M"}
    run = strictly(tmp_path, *scenario("breakdown"), gpu=machine)
    costs = {**COSTS, "other processes": other} if other else COSTS
    device = device_of(run.process)
    (oom,) = run.process["ooms"]
    (at_oom,) = read_report(run.directory, "--at", "oom")["processes"]
    assert shares(device) == {"program": 320 * MIB, **costs}
    assert shares(oom) == shares(device_of(at_oom)) == {"program": 320 * MIB, **costs}
    assert shares(device["at_end"]) == {"program": 64 * MIB, **costs}

    capacity, notes = run.ledger["devices"][0]["capacity_bytes"], run.book["notes"]
    assert device["used_bytes"] == capacity - notes["free_at_peak"]
    assert device["at_end"]["used_bytes"] == capacity - notes["free_at_end"]
    assert device["unexplained_growth_bytes"] == 0


@pytest.mark.parametrize("nvml", ["broken", "no-processes", "host-pids"])
def test_with_little_from_nvml_no_cost_goes_to_the_wrong_owner(tmp_path, nvml):
    machine = {**PLANTED, "other_bytes": OTHER, "nvml": nvml}
    run = strictly(tmp_path, *scenario("breakdown"), gpu=machine)
    device = device_of(run.process)
    truth = {"program": 320 * MIB, **COSTS, "other processes": OTHER}
    named = known(device)
    assert sum(named.values()) == sum(truth.values()) == device["used_bytes"]
    del named["unexplained"]
    assert named.items() <= truth.items()
    assert {"program", "loaded kernels"} <= named.keys()


def test_pool_cache(tmp_path):
    run = strictly(tmp_path, *scenario("pools"))
    expected = {"program": 13 * MIB, "pool cache": run.book["notes"]["pool_cache_bytes"]}
    assert shares(device_of(run.process)["at_end"]) == expected


def test_graph_cache(tmp_path):
    run = strictly(tmp_path, *scenario("graphs"))
    reserved = run.ledger["devices"][0]["usage"]["graphs"]
    expected = {"program": 6 * MIB, "graph cache": reserved - 6 * MIB}
    assert shares(device_of(run.process)["at_end"]) == expected


def test_growing_unexplained_memory_is_flagged(tmp_path):
    run = strictly(tmp_path, *scenario("hidden_growth", 60), gpu={"hidden_growth": "32M"})
    hidden = run.ledger["devices"][0]["usage"]["hidden"]
    assert 0 < device_of(run.process)["unexplained_growth_bytes"] <= hidden


def test_missing_driver_functions_cost_figures_and_not_the_run(tmp_path):
    missing = "cuFuncGetName,cuKernelGetName,cuDeviceGetUuid,cuDeviceGetGraphMemAttribute"
    run = strictly(tmp_path, *scenario("basics"), gpu={"missing": missing, "nvml": "broken"})
    assert run.differences() == {}


def test_an_older_driver(tmp_path):
    run = strictly(tmp_path, *scenario("basics"), gpu={"driver_version": 12000})
    assert run.differences() == {}
