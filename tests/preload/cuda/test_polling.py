"""What our questions to the driver and NVML cost the program, counted by the simulator."""

import pytest
from scenarios.compare import device_of, scenario, shares
from sim.simulator import strictly
from support.driver_acts import act
from support.harness import MIB

REALISTIC = {"profile": "realistic"}
STALLS = ["cuMemGetInfo", "cuMemPoolGetAttribute", "cuEventQuery", "an NVML list"]


def calls_of(ledger, *parts):
    return sum(n for name, n in ledger["calls"].items() if any(part in name for part in parts))


def test_kernel_loads_are_measured_without_nvmls_lists(tmp_path):
    run = act(tmp_path, "load_kernels", 500, gpu=REALISTIC)
    assert calls_of(run.ledger, "RunningProcesses") <= 30
    loaded = run.ledger["devices"][0]["usage"]["modules"]
    assert shares(device_of(run.process))["loaded kernels"] == loaded


def test_memory_that_is_reused_below_the_peak_costs_no_poll(tmp_path):
    run = act(tmp_path, "reuse_memory", 20_000, gpu=REALISTIC)
    assert calls_of(run.ledger, "cuMemGetInfo") < 200
    assert run.differences() == {}
    assert not device_of(run.process)["used_estimated"]


@pytest.mark.parametrize(("info_us", "list_us"), [(5000, 5000), (10, 20_000)])
def test_all_questions_share_one_budget(tmp_path, info_us, list_us):
    run = act(tmp_path, "ask_for_every_poll", 300, gpu={"info_us": info_us, "list_us": list_us})
    spent_us = info_us * calls_of(run.ledger, "cuMemGetInfo", "GetMemoryInfo")
    spent_us += list_us * calls_of(run.ledger, "RunningProcesses")
    # The allowance, the share, and what may begin before the budget has run out.
    assert spent_us <= 250_000 + float(run.stdout) * 10_000 + 4 * list_us + 12 * info_us
    assert run.differences() == {}
    assert "would have taken over 1%" in str(run.process["notes"])


def test_a_free_figure_that_was_not_read_is_unknown(tmp_path):
    run = act(tmp_path, "ask_for_every_poll", 40, gpu={"info_us": 20_000})
    free = [oom["free_bytes"] for oom in run.process["ooms"]]
    true = [oom["free_bytes"] for oom in run.ledger["ooms"]]
    assert free[0] == true[0]
    assert None in free
    assert all(ours in (None, theirs) for ours, theirs in zip(free, true, strict=True))


@pytest.mark.parametrize("stall", STALLS)
def test_a_question_that_hangs_holds_up_none_of_the_programs_calls(tmp_path, stall):
    run = act(tmp_path, "outlast_a_stall", STALLS.index(stall), gpu={"busy": 1}, kernels="timed")
    assert run.differences() == {}


@pytest.mark.parametrize("name", ["load_after_a_stall", "load_after_a_stall_at_a_peak"])
def test_one_poll_that_had_to_wait_does_not_spend_the_budget(tmp_path, name):
    run = act(tmp_path, name, 100, gpu=REALISTIC)
    loaded = run.ledger["devices"][0]["usage"]["modules"]
    assert shares(device_of(run.process)["at_end"])["loaded kernels"] == loaded


def test_a_time_that_is_read_late_goes_to_the_kernel_that_was_launched(tmp_path):
    run = act(tmp_path, "reload_while_times_are_read", gpu={"kernel_ns": 1000}, kernels="timed")
    times = {kernel["name"]: kernel["total_ns"] for kernel in run.process["kernels"]}
    assert times == {"first": 1000, "second": 1000}


def test_a_first_out_of_memory_sees_its_neighbours_however_much_is_spent(tmp_path):
    machine = {**REALISTIC, "devices": 16, "list_us": 10_000, "other_growth": "10G"}
    (oom,) = act(tmp_path, "die_of_a_neighbour", gpu=machine).process["ooms"]
    assert shares(oom) == {"CUDA context": 414 * MIB, "processes not visible here": 11 * 1024 * MIB}


def test_a_context_does_not_end_under_a_poll(tmp_path):
    assert act(tmp_path, "reset_during_a_poll").ledger["forbidden"] == []


def test_a_peer_whose_memory_is_only_imported_is_not_asked_about(tmp_path):
    run = act(tmp_path, "import_from_a_peer", gpu=REALISTIC)
    (child,) = (process for process in run.report["processes"][1:] if process["devices"])
    own, peer = run.ledgers[child["pid"]]["devices"]
    assert own["nvml_calls"] > 0
    assert peer["nvml_calls"] == 0
    assert [device["device"] for device in child["devices"]] == [0, 1]


@pytest.mark.parametrize(("nvml", "searches"), [("works", 0), ("mig", 1)])
def test_only_a_mig_slice_is_looked_up_by_uuid(tmp_path, nvml, searches):
    machine = {"nvml": nvml, "other_bytes": "1G"}
    run = act(tmp_path, "odd_blocks", gpu=machine, env={"CUDA_VISIBLE_DEVICES": 1})
    assert calls_of(run.ledger, "ByUUID") == searches
    assert run.ledger["devices"][0]["nvml_calls"] > 0
    assert shares(device_of(run.process))["other processes"] == 1024 * MIB


def test_with_polling_off_no_memory_figure_is_asked_for(tmp_path):
    plain = strictly(tmp_path, *scenario("breakdown"), gpu=REALISTIC, profiled=False)
    run = strictly(tmp_path, *scenario("breakdown"), gpu=REALISTIC, poll="off")
    asked = ("nvml", "cuMemGetInfo", "cuMemPoolGetAttribute", "GraphMemAttribute")
    assert calls_of(run.ledger, *asked) == calls_of(plain.ledger, *asked)
    assert run.differences() == {}
    device, (oom,) = device_of(run.process), run.process["ooms"]
    unknown = ("CUDA context", "loaded kernels", "other processes", "unexplained")
    assert shares(device) == {"program": 320 * MIB, **dict.fromkeys(unknown)}
    assert (device["used_bytes"], oom["free_bytes"], run.process["notes"]) == (None, None, [])
