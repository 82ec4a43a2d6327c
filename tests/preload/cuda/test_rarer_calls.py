"""Less common uses of the driver, made through cuda-bindings, against the simulator's ledger."""

import sys
from pathlib import Path

import pytest
from scenarios.compare import device_of, shares
from sim.simulator import simulate
from support.harness import MIB

PROGRAMS = Path(__file__).parent / "programs"

pytest.importorskip("cuda.bindings", reason="cuda-bindings is not installed")


def checked_run(folder, case, **options):
    command = (sys.executable, PROGRAMS / "rarer_calls.py", case)
    run = simulate(folder, *command, host="off", validate="on", **options)
    assert run.ledger["spaces"] or run.ledger["kernels"]
    assert run.differences() == {}
    assert run.process["errors"] == []
    return run


@pytest.mark.parametrize(
    "case",
    [
        "built_graph",
        "child_graph",
        "disabled_node",
        "updated_graph",
        "disabled_through_an_update",
        "one_graph_frees_for_another",
        "legacy_launches",
        "launch_on_two_devices",
        "host_and_managed_pools",
        "default_pools_by_location",
        "host_vmm",
        "destroyed_pool",
        "replaced_device_pool",
        "async_free_of_a_plain_block",
        "reimported_handle",
        "closed_descriptors",
        "sparse_arrays",
        "sparse_mip_tail",
        "deferred_arrays",
        "context_stack",
        "failed_calls",
    ],
)
def test_rarer_calls_equal_the_ledger(tmp_path, case):
    checked_run(tmp_path, case)


def test_a_sparse_array_is_backed_on_the_per_thread_stream(tmp_path):
    env = {"CUDA_PYTHON_CUDA_PER_THREAD_DEFAULT_STREAM": 1}
    assert (
        "cuMemMapArrayAsync_ptsz" in checked_run(tmp_path, "sparse_arrays", env=env).ledger["calls"]
    )


@pytest.mark.parametrize(
    ("case", "sizes"), [("batch_of_copies", (100, 20, 3)), ("batch_of_boxes", (1000, 120, 56))]
)
def test_each_copy_of_a_batch_counts_in_its_direction(tmp_path, case, sizes):
    run = checked_run(tmp_path, case)
    directions = ("host_to_device", "device_to_host", "device_to_device")
    for direction, size in zip(directions, sizes, strict=True):
        assert run.ledger["transfers"][direction] == {"count": 1, "bytes": size}
        assert run.process["transfers"][direction] == {"copies": 1, "bytes": size}


def test_copies_of_arrays_and_between_peers(tmp_path):
    checked_run(tmp_path, "copies_of_arrays_and_between_peers").check_copies()


def test_a_reused_handle_takes_its_new_kernels_name(tmp_path):
    run = checked_run(tmp_path, "reloaded_kernels")
    launched = {name: count for name, count in run.ledger["kernels"].items() if count}
    assert len(launched) == 5
    assert {each["name"]: each["launches"] for each in run.process["kernels"]} == launched


def test_external_memory_is_shown_and_not_charged(tmp_path):
    device = device_of(checked_run(tmp_path, "external_memory").process)
    assert (device["imported_bytes"], device["imported_peak_bytes"]) == (2 * MIB, 3 * MIB)


def test_a_pool_that_cannot_be_destroyed_keeps_its_cache(tmp_path):
    run = checked_run(tmp_path, "pool_that_cannot_be_destroyed")
    cache = run.ledger["devices"][0]["usage"]["pools"] - MIB
    assert shares(device_of(run.process)["at_end"]) == {"program": MIB, "pool cache": cache}


def test_a_conditional_node_makes_the_kernel_count_an_estimate(tmp_path):
    assert checked_run(tmp_path, "conditional_node").process["kernels_estimated"]


def test_a_green_context_makes_and_ends_the_primary_one(tmp_path):
    run = checked_run(tmp_path, "green_contexts", gpu={"context_bytes": 12345})
    for ordinal, has_ended in ((0, False), (1, True)):
        (context,) = device_of(run.process, ordinal)["contexts"]
        assert (context["primary"], context["bytes"]) == (True, 12345)
        assert (context["destroyed_ns"] is not None) == has_ended
