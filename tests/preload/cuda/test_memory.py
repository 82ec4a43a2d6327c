"""Every way to get GPU memory, against the simulator's ledger."""

import pytest
from scenarios.compare import POLLED, ROUTES, device_of, differences, functions, scenario
from sim.simulator import strictly

PEAKS = ("peak_bytes", "bytes_at_peak")


@pytest.mark.parametrize("route", ["linked", "per-thread"])
@pytest.mark.parametrize("name", ["arrays", "pools", "vmm", "graphs", "contexts"])
def test_scenario_equals_the_ledger(tmp_path, name, route):
    run = strictly(tmp_path, *scenario(name, route=route), validate="on")
    assert run.differences() == {}
    assert run.process["errors"] == []


@pytest.mark.parametrize("seed", range(12))
def test_random_steps_on_two_devices_and_four_threads(tmp_path, seed):
    command = scenario("random_turns", seed, 1000, 4, route=ROUTES[seed % len(ROUTES)])
    kernels = "timed" if seed >= 10 else "count"
    run = strictly(tmp_path, *command, validate="on", kernels=kernels)
    assert set(run.ledger["spaces"]) == {"device:0", "device:1", "managed", "pinned"}
    assert run.differences() == {}
    assert run.process["errors"] == []


@pytest.mark.parametrize("seed", range(6))
def test_racing_threads_leave_exact_totals_and_never_too_high_a_peak(tmp_path, seed):
    command = scenario("random_race", seed, 1500, 8, route=ROUTES[seed])
    run = strictly(tmp_path, *command, validate="on")
    assert run.differences(ignore=POLLED + PEAKS) == {}
    assert run.process["errors"] == []
    for figure, (reported, true) in run.differences().items():
        assert not figure.endswith("/peak_bytes") or reported < true, figure


def test_array_sizes_are_called_estimates(tmp_path):
    sites = strictly(tmp_path, *scenario("arrays")).space("device", 0)["sites"]
    assert sites
    assert all(site["estimated"] for site in sites)


def test_each_context_names_its_creator(tmp_path):
    run = strictly(tmp_path, *scenario("contexts"), gpu={"context_bytes": 123_456_789})
    contexts = device_of(run.process)["contexts"]
    assert [
        (
            each["primary"],
            "make_a_stray_context" in functions(each["stack"]),
            each["destroyed_ns"] is None,
            each["bytes"],
        )
        for each in contexts
    ] == [
        (True, False, False, 123_456_789),
        (False, True, False, 123_456_789),
        (False, True, False, 123_456_789),
        (False, True, True, 123_456_789),
    ]


def test_imports_are_shown_and_charged_to_the_exporter(tmp_path):
    run = strictly(tmp_path, *scenario("ipc"), validate="on")
    exporter, importer = sorted(run.report["processes"], key=lambda each: len(each["command"][2]))
    for process in (exporter, importer):
        assert differences(process, run.ledgers[process["pid"]]) == {}
        assert process["errors"] == []
    notes = run.book["notes"]
    for figure in ("imported_bytes", "imported_peak_bytes"):
        assert device_of(importer)[figure] == notes[figure]
    (device,) = (each for each in run.report["devices"] if each["peak_bytes"])
    assert device["peak_bytes"] == notes["imported_peak_bytes"] + notes["importer_own_bytes"]


def test_devices_are_known_by_uuid_when_renumbered(tmp_path):
    run = strictly(
        tmp_path, *scenario("vmm"), gpu={"devices": 4}, env={"CUDA_VISIBLE_DEVICES": "3,1"}
    )
    assert run.differences() == {}
    for ordinal, expected in enumerate(run.ledger["devices"]):
        device = device_of(run.process, ordinal)
        assert device["uuid"] == expected["uuid"]
        assert device["capacity_bytes"] == expected["capacity_bytes"]
