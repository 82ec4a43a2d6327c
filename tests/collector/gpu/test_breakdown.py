"""Costs that are planted in the simulator come back under the right names."""

import pytest
from scenarios.compare import device_of, scenario, shares
from sim.simulator import COST_OWNERS, strictly
from support.driver_acts import act
from support.harness import MIB, read_report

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


@pytest.fixture(params=["", "realistic"], ids=["kind", "realistic"])
def card(request):
    """The profile, for each test that holds under both."""
    return {"profile": request.param}


def truth(usage):
    """The lines that the simulator's own account of a device calls for, beside the blocks."""
    return {owner: usage[use] for use, owner in COST_OWNERS.items() if usage[use]}


@pytest.mark.parametrize("other", [0, OTHER])
def test_planted_costs_at_the_peak_the_oom_and_the_end(tmp_path, card, other):
    machine = {**card, **PLANTED, "other_bytes": other, "reserved_bytes": "400M"}
    run = strictly(tmp_path, *scenario("breakdown"), gpu=machine)
    neighbour = "processes not visible here" if card["profile"] else "other processes"
    costs = {**COSTS, neighbour: other} if other else COSTS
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


@pytest.mark.parametrize("nvml", ["broken", "no-processes", "host-pids", "zero-bytes", "mig"])
def test_with_little_from_nvml_no_cost_goes_to_the_wrong_owner(tmp_path, card, nvml):
    machine = {**card, **PLANTED, "other_bytes": OTHER, "nvml": nvml}
    run = strictly(tmp_path, *scenario("breakdown"), gpu=machine)
    device = device_of(run.process)
    planted = {"program": 320 * MIB, **COSTS, "other processes": OTHER}
    named = known(device)
    assert sum(named.values()) == sum(planted.values()) == device["used_bytes"]
    del named["unexplained"]
    assert named.items() <= planted.items()
    assert {"program", "loaded kernels"} <= named.keys()
    assert ("CUDA context" in named) == (nvml != "broken")
    assert ("other processes" in named) == (nvml in ("host-pids", "mig"))


def test_pool_cache(tmp_path, card):
    run = strictly(tmp_path, *scenario("pools"), gpu=card)
    expected = {"program": 13 * MIB, "pool cache": run.book["notes"]["pool_cache_bytes"]}
    costs = truth(run.ledger["devices"][0]["usage"])
    assert shares(device_of(run.process)["at_end"]) == {**expected, **costs}


def test_graph_cache(tmp_path, card):
    run = strictly(tmp_path, *scenario("graphs"), gpu=card)
    usage = run.ledger["devices"][0]["usage"]
    expected = {"program": 6 * MIB, "graph cache": usage["graphs"] - 6 * MIB}
    assert shares(device_of(run.process)["at_end"]) == {**expected, **truth(usage)}


def test_growing_unexplained_memory_is_flagged(tmp_path, card):
    run = strictly(tmp_path, *scenario("hidden_growth", 60), gpu={**card, "hidden_growth": "32M"})
    hidden = run.ledger["devices"][0]["usage"]["hidden"]
    assert 0 < device_of(run.process)["unexplained_growth_bytes"] <= hidden


def test_a_neighbour_that_grows_outside_the_container_raises_no_alarm(tmp_path):
    machine = {"profile": "realistic", "other_growth": "32M"}
    run = strictly(tmp_path, *scenario("hidden_growth", 60), gpu=machine)
    device, usage = device_of(run.process), run.ledger["devices"][0]["usage"]
    assert device["unexplained_growth_bytes"] == 0
    assert shares(device["at_end"]) == {"program": MIB, **truth(usage)}


def test_nor_does_it_where_managed_pages_could_be_what_grows(tmp_path):
    machine = {"profile": "realistic", "other_bytes": 0, "other_growth": "32M"}
    run = act(tmp_path, "synchronize_beside_managed_memory", 75, gpu=machine)
    assert device_of(run.process)["unexplained_growth_bytes"] == 0


def test_a_neighbour_that_grows_while_it_is_listed_is_not_called_invisible(tmp_path):
    run = act(tmp_path, "peak_after_torn_lists", gpu={"other_bytes": "1G", "other_growth": "1G"})
    assert shares(device_of(run.process)) == {"program": 2 * MIB, "other processes": 2048 * MIB}


@pytest.mark.parametrize("granularity", ["1", "2M"])
def test_rounding_is_named_where_there_is_some(tmp_path, granularity):
    machine = {"profile": "realistic", "granularity": granularity, "hidden_bytes": HIDDEN}
    run = act(tmp_path, "odd_blocks", gpu=machine)
    device, ledger = device_of(run.process), run.ledger["devices"][0]
    for moment, usage in ((device, ledger["usage_at_peak"]), (device["at_end"], ledger["usage"])):
        assert shares(moment) == {"program": usage["blocks"], **truth(usage)}
        assert bool(usage["rounding"]) == (granularity == "2M")


def test_an_mps_limit_is_a_limit_and_not_memory_in_use(tmp_path, card):
    machine = {**card, **PLANTED, "other_bytes": OTHER, "mps_limit": "2G", "nvml": "works"}
    run = strictly(tmp_path, *scenario("breakdown"), gpu=machine, report="stderr")
    device, (oom,) = device_of(run.process), run.process["ooms"]
    expected = {"program": 320 * MIB, **COSTS, "other processes": OTHER}
    assert shares(device) == shares(oom) == expected
    assert device["limit_bytes"] == 2048 * MIB
    assert oom["free_bytes"] == run.ledger["ooms"][0]["free_bytes"]
    assert "allows this process only 2.0 GiB" in run.stderr


def test_a_peak_before_nvml_has_started_takes_its_first_figures(tmp_path):
    machine = {**PLANTED, "other_bytes": OTHER, "mps_limit": "2G", "start_us": 800_000}
    run = strictly(tmp_path, *scenario("breakdown"), gpu=machine)
    assert shares(device_of(run.process)) == {
        **COSTS,
        "program": 320 * MIB,
        "other processes": OTHER,
        "CUDA context": None,
        "unexplained": CONTEXT + HIDDEN,
    }
    assert "did not answer within half a second" in str(run.process["notes"])


def test_a_card_without_a_limit_has_none(tmp_path, card):
    device = device_of(strictly(tmp_path, *scenario("breakdown"), gpu=card).process)
    assert (device["limit_bytes"], device["spilled_bytes"]) == (None, 0)


@pytest.mark.parametrize("capacity", [400 * MIB, 600 * MIB])
def test_memory_past_the_card_is_said_to_have_spilled(tmp_path, capacity):
    machine = {"spills": 1, "nvml": "no-processes", "capacity": capacity, "context_bytes": CONTEXT}
    run = strictly(tmp_path, *scenario("breakdown"), gpu=machine, report="stderr")
    device = device_of(run.process)
    assert device["spilled_bytes"] == 320 * MIB + CONTEXT - capacity
    assert known(device) == {"program": 320 * MIB, "CUDA context": CONTEXT}
    assert device["at_end"]["spilled_bytes"] == 0
    assert "spilled into system memory" in run.stderr


def test_kernels_are_named_and_measured_however_they_come_to_be_loaded(tmp_path):
    run = act(tmp_path, "load_in_every_way", gpu={"profile": "realistic"})
    usage = run.ledger["devices"][0]["usage"]
    assert shares(device_of(run.process)["at_end"]) == truth(usage)
    assert {each["name"]: each["launches"] for each in run.process["kernels"]} == run.ledger[
        "kernels"
    ]


def test_missing_driver_functions_cost_figures_and_not_the_run(tmp_path):
    missing = "cuFuncGetName,cuKernelGetName,cuDeviceGetUuid,cuDeviceGetGraphMemAttribute"
    run = strictly(tmp_path, *scenario("basics"), gpu={"missing": missing, "nvml": "broken"})
    assert run.differences() == {}


def test_an_older_driver(tmp_path):
    run = strictly(tmp_path, *scenario("basics"), gpu={"driver_version": 12000})
    assert run.differences() == {}
