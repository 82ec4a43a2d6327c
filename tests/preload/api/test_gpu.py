"""The C API over the simulated driver."""

from pathlib import Path

from sim.simulator import driver_flags, simulate
from support.harness import find_space, program, read_report

PROGRAMS = Path(__file__).parent / "programs"


def gpu_program():
    return program(PROGRAMS / "gpu.c", *driver_flags())


def test_scopes_and_the_probe_over_two_devices(tmp_path):
    run = simulate(tmp_path, gpu_program(), "two_devices")
    assert run.book == {field: run.ledger["probe"][field] for field in run.book}
    (oom,) = run.process["ooms"]
    assert oom["scope"] == "step/greedy"
    usage = run.process["scopes"][0]["usage"]
    for device in ("device:0", "device:1"):
        assert usage[device]["peak_bytes"] == run.ledger["spaces"][device]["peak_bytes"]


def test_a_session_counts_only_its_own_kernels_and_transfers(tmp_path):
    run = simulate(tmp_path, gpu_program(), "profiled")
    (process,) = read_report(run.stdout.strip())["processes"]
    assert [(kernel["name"], kernel["launches"]) for kernel in process["kernels"]] == [("both", 3)]
    assert find_space(process, "device")["peak_bytes"] == 5 << 20
    assert find_space(process, "pool")["peak_bytes"] == 1 << 20


def test_validation_is_on_for_the_window_alone(tmp_path):
    errors = simulate(tmp_path, gpu_program(), "debugged").process["errors"]
    assert [(error["kind"], error["count"]) for error in errors] == [
        ("out_of_bounds", 1),
        ("double_free", 1),
    ]
