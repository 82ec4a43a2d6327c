"""Older ABIs, per-thread twins and every copy, called by name, against the simulator's ledger."""

import re
import sys
from pathlib import Path

import pytest
from scenarios.compare import device_of, shares
from sim.simulator import simulate
from support.harness import LIBRARY, MIB, execute

PROGRAMS = Path(__file__).parent / "programs"

pytest.importorskip("cuda.bindings", reason="cuda-bindings is not installed")

FORMS = ("plain", "per-thread")


def checked_run(folder, case, form="plain", **options):
    command = (sys.executable, PROGRAMS / "named_calls.py", case, form)
    run = simulate(folder, *command, host="off", validate="on", **options)
    assert run.ledger["unsupported"] == []
    assert run.differences() == {}
    return run


def correct_run(*arguments, **options):
    run = checked_run(*arguments, **options)
    assert run.process["errors"] == []
    return run


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("case", ["graphs", "updated_graph", "contexts"])
def test_named_calls_equal_the_ledger(tmp_path, case, form):
    assert correct_run(tmp_path, case, form).ledger["spaces"]


@pytest.mark.parametrize("form", FORMS)
def test_each_wait_ends_just_the_kernels_that_it_covers(tmp_path, form):
    run = correct_run(tmp_path, "waits", form)
    assert run.process["probe"]["kernels_in_flight"] == 8 + 32 + 64 + 128


def test_every_copy_is_counted_and_none_that_fits_is_an_error(tmp_path):
    called = set()
    for form in FORMS:
        run = correct_run(tmp_path, "fitting_transfers", form)
        called |= run.ledger["calls"].keys()
        run.check_copies()
    exports = execute("nm", "-D", "--defined-only", LIBRARY).stdout
    hooked = set(re.findall(r"\bcuMem(?:cpy|set)\w*", exports))
    assert len(hooked) > 60
    assert hooked - called == set()


@pytest.mark.parametrize("form", FORMS)
def test_every_copy_and_memset_that_overruns_by_a_byte_is_found(tmp_path, form):
    run = checked_run(tmp_path, "overrunning_transfers", form)
    assert len(run.book) > 30
    found = [(e["call"], e["kind"], e["bytes"], e["block_bytes"]) for e in run.process["errors"]]
    assert found == [(call, "out_of_bounds", 1200, 1199) for call in run.book]


def test_variables_are_no_freed_blocks_and_their_loading_is_measured(tmp_path):
    costs = {"module_bytes": 20 * MIB, "kernel_bytes": MIB}
    run = correct_run(tmp_path, "foreign_memory", gpu=costs)
    assert run.ledger["devices"][0]["usage"]["modules"] == 81 * MIB
    assert shares(device_of(run.process)["at_end"]) == {"loaded kernels": 81 * MIB}


def test_imports_are_shown_and_not_charged(tmp_path):
    device = device_of(correct_run(tmp_path, "imports").process)
    assert (device["imported_bytes"], device["imported_peak_bytes"]) == (MIB, 3 * MIB)
