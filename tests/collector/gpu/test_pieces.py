"""Memory that a driver hands over in pieces, or by more than one way, counts once and rightly."""

import pytest
from scenarios.compare import device_of, shares
from support.driver_acts import act
from support.harness import MIB, read_report

SMALL_CARD = {"capacity": 1010 * MIB}


def test_a_request_that_fails_piece_by_piece_is_no_peak(tmp_path):
    run = act(tmp_path, "fail_in_pieces", 0, gpu=SMALL_CARD)
    assert run.ledger["spaces"]["device:0"]["peak_bytes"] == 1000 * MIB
    space, (oom,) = run.space("device"), run.process["ooms"]
    assert space["peak_bytes"] == space["total_bytes"] == 100 * MIB
    assert shares(device_of(run.process)) == shares(oom) == {"program": 100 * MIB}
    assert (oom["requested_bytes"], oom["free_bytes"]) == (46 * 20 * MIB, 910 * MIB)
    assert not oom["recovered"]
    assert run.process["probe"]["allocations_total"] == run.ledger["probe"]["allocations_total"]


def test_another_threads_pinned_memory_does_not_make_it_one(tmp_path):
    run = act(tmp_path, "fail_in_pieces_while_pinning", gpu=SMALL_CARD)
    assert run.space("device")["peak_bytes"] == 100 * MIB
    assert run.space("pinned")["total_bytes"] == run.ledger["spaces"]["pinned"]["total_bytes"]


@pytest.mark.parametrize("kept", [1, 45])
def test_pieces_that_are_kept_count_in_full(tmp_path, kept):
    run = act(tmp_path, "fail_in_pieces", kept, gpu=SMALL_CARD)
    assert run.differences() == {}
    (oom,), (true,) = run.process["ooms"], run.ledger["ooms"]
    for figure in ("requested_bytes", "live_bytes", "free_bytes"):
        assert oom[figure] == true[figure]
    (at_oom,) = read_report(run.directory, "--at", "oom")["processes"]
    assert shares(device_of(at_oom)) == shares(device_of(run.process)) == {"program": 1000 * MIB}


def test_a_retry_in_pieces_is_a_recovery(tmp_path):
    run = act(tmp_path, "fail_in_pieces_then_retry", gpu=SMALL_CARD)
    assert run.space("device")["peak_bytes"] == 30 * 20 * MIB
    assert [oom["recovered"] for oom in run.process["ooms"]] == [True]


def test_every_exported_descriptor_holds_its_memory_until_it_is_closed(tmp_path):
    space = act(tmp_path, "export_many", 200).space("device")
    assert space["peak_bytes"] == space["live_bytes"] == 100 * 2 * MIB + 200 * 2 * MIB


def test_a_descriptor_is_seen_to_close_when_polls_have_spent_their_budget(tmp_path):
    run = act(tmp_path, "unmap_the_last_hold", gpu={"devices": 16, "list_us": 10_000})
    assert run.space("device")["peak_bytes"] == 1024 * MIB


def test_descriptors_that_are_too_dear_to_watch_get_a_note(tmp_path):
    run = act(tmp_path, "set_peaks_beside_exports", 900)
    assert "VMM memory may count for longer than it lived" in str(run.process["notes"])


def test_pinned_memory_is_not_counted_again_as_a_mapping(tmp_path):
    run = act(tmp_path, "pin")
    assert run.differences() == {}
    assert sum(each["peak_bytes"] for each in run.process["spaces"] if each["kind"] == "mmap") == 0
