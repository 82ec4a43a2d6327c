"""Out-of-memory post-mortems, and errors in the use of GPU memory."""

import signal

from scenarios.compare import functions, scenario
from sim.simulator import simulate, strictly
from support.harness import BUILD, MIB, total


def test_post_mortems_of_a_recovered_and_a_final_oom(tmp_path):
    run = strictly(tmp_path, *scenario("oom"), gpu={"context_bytes": "300M"})
    assert run.differences() == {}
    ooms = run.process["ooms"]
    assert [oom["recovered"] for oom in ooms] == [True, False]
    for oom, expected in zip(ooms, run.ledger["ooms"], strict=True):
        assert expected.pop("label") in functions(oom["stack"])
        assert {figure: oom[figure] for figure in expected} == expected

    largest, second = ooms[-1]["largest_blocks"]
    assert (largest["bytes"], second["bytes"]) == (run.book["notes"]["retried_bytes"], 8 * MIB)
    assert "retry_after_freeing" in functions(largest["stack"])
    assert 0 < largest["age_ns"] < second["age_ns"]


def test_the_post_mortem_is_written_before_the_failing_call_returns(tmp_path):
    run = strictly(tmp_path, *scenario("oom_killed"), status=-signal.SIGKILL)
    (oom,) = run.process["ooms"]
    assert (oom["requested_bytes"], oom["live_bytes"]) == (1 << 40, 48 * MIB)
    assert "ask_for_too_much" in functions(oom["stack"])
    assert "fill_the_cache" in functions(oom["largest_blocks"][0]["stack"])


def test_the_example_names_its_leak_and_its_oom(tmp_path):
    run = simulate(tmp_path, BUILD / "examples/leak_and_oom", status=1, report="stderr")
    assert run.differences() == {}
    (oom,) = run.process["ooms"]
    assert oom["requested_bytes"] == run.ledger["ooms"][0]["requested_bytes"]
    unit = run.ledger["devices"][0]["capacity_bytes"] // 65
    assert total(run.space("device"), "remember_result", "live_bytes") == 40 * unit
    assert "remember_result" in run.stderr


def test_bad_frees_come_with_the_blocks_history(tmp_path):
    run = strictly(tmp_path, *scenario("bad_frees"))
    assert run.differences() == {}
    errors = run.process["errors"]
    assert [(error["kind"], error["address"]) for error in errors] == [*run.book["notes"].items()]
    double, invalid, mismatched = errors
    assert "free_twice" in functions(double["stack"])
    assert "free_the_victim" not in functions(double["stack"])
    assert "free_the_victim" in functions(double["free_stack"])
    assert "free_a_stranger" in functions(invalid["stack"])
    assert "free_by_the_wrong_call" in functions(mismatched["stack"])
    for error in (double, mismatched):
        assert "allocate_the_victim" in functions(error["allocation_stack"])


def test_validation_finds_an_overrun_and_a_use_after_free(tmp_path):
    overrun, stale = strictly(tmp_path, *scenario("bad_accesses"), validate="on").process["errors"]
    assert (overrun["kind"], overrun["bytes"], overrun["block_bytes"]) == (
        "out_of_bounds",
        1001,
        1000,
    )
    assert "copy_past_the_end" in functions(overrun["stack"])
    assert (stale["kind"], stale["address"]) == ("use_after_free", stale["block_address"] + 8)
    assert "set_after_free" in functions(stale["stack"])
    assert "free_the_victim" in functions(stale["free_stack"])


def test_validation_is_off_by_default(tmp_path):
    assert strictly(tmp_path, *scenario("bad_accesses")).process["errors"] == []
