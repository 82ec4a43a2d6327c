"""Kernels and transfers, and the moments at which the profiler must leave the driver alone."""

from collections import Counter

import pytest
from scenarios.compare import scenario
from sim.simulator import strictly

DEMANGLED = {"_ZN4demo5scaleIfEEvv": "void demo::scale<float>()", "plain_kernel": "plain_kernel"}


def assert_launches_match(run):
    launches = Counter()
    for kernel in run.process["kernels"]:
        launches[kernel["name"]] += kernel["launches"]
    assert +launches == {DEMANGLED[name]: count for name, count in run.ledger["kernels"].items()}


@pytest.mark.parametrize("route", ["linked", "per-thread"])
@pytest.mark.parametrize(("busy", "in_flight"), [(0, 4), (1, 12)])
def test_launches_and_what_is_in_flight(tmp_path, route, busy, in_flight):
    run = strictly(tmp_path, *scenario("kernels", route=route), gpu={"busy": busy})
    assert run.differences() == {}
    assert run.process["probe"]["kernels_in_flight"] == in_flight
    assert_launches_match(run)
    for kernel in run.process["kernels"]:
        shape = kernel["grid"], kernel["block"], kernel["shared_bytes"]
        assert shape == ([4, 2, 1], [64, 1, 1], 256)


def test_a_graph_launch_counts_its_kernel_nodes(tmp_path):
    run = strictly(tmp_path, *scenario("graphs"))
    assert_launches_match(run)
    assert run.process["graph_launches"] == run.ledger["graph_launches"] == 6


def test_a_repeat_launch_adds_no_driver_call(tmp_path):
    launches = 100_000
    calls = strictly(tmp_path, *scenario("repeat_launch", launches)).ledger["calls"]
    assert calls.pop("cuLaunchKernel") == launches
    # Look-ups and polls come with the start and with time, not with launches.
    assert sum(calls.values()) < launches / 20


def test_timed_kernels_have_the_simulators_durations(tmp_path):
    command = scenario("repeat_launch", 500)
    run = strictly(tmp_path, *command, gpu={"kernel_ns": 500_000, "busy": 1}, kernels="timed")
    (kernel,) = run.process["kernels"]
    assert (kernel["launches"], kernel["timed_launches"]) == (500, 500)
    assert kernel["total_ns"] == 500 * 500_000
    assert run.process["probe"]["kernels_in_flight"] == 0


@pytest.mark.parametrize("route", ["dlsym", "per-thread"])
def test_copies_by_direction(tmp_path, route):
    run = strictly(tmp_path, *scenario("transfers", route=route), validate="on")
    run.check_copies()
    assert run.process["errors"] == []


@pytest.mark.parametrize("kernels", ["count", "timed"])
@pytest.mark.parametrize("nvml", ["works", "broken"])
@pytest.mark.parametrize("name", ["slow_capture", "callback_and_fork"])
def test_no_forbidden_call_in_a_capture_a_callback_a_child_or_at_exit(
    tmp_path, name, nvml, kernels
):
    run = strictly(tmp_path, *scenario(name), gpu={"nvml": nvml, "linger_ms": 500}, kernels=kernels)
    assert run.ledger["forbidden"] == []
    assert run.ledger["devices"][0]["contexts_made"] == 1
    totals = sum(process["probe"]["kernels_total"] for process in run.report["processes"])
    assert totals == run.ledger["probe"]["kernels_total"]
