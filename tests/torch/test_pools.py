"""MemPools, pinned tensors and snapshots, against PyTorch's own account."""

import pickle

import pytest
from pytorch import (
    CONFIGURATIONS,
    PROGRAMS,
    PYTHON,
    gpu_process,
    marked_line,
    only_ledger,
    printed,
    run_python,
    sites_at,
)
from scenarios.compare import shares
from sim.simulator import driver_flags
from support.harness import MIB, find_space, gpumemtrace, program, succeed, text_report
from support.snapshots import read_snapshot


def run_pluggable(folder, *steps):
    sleeper = program(PROGRAMS / "sleeper.c", *driver_flags(), name="sleeper.so")
    card = {"GPUSIM_CAPACITY": "1G"}
    return run_python(folder, PROGRAMS / "pluggable.py", sleeper, *steps, env=card)


def held_shares(moment):
    return {owner: size // MIB for owner, size in shares(moment).items() if size}


def test_a_broken_budget_names_the_tensors_and_not_the_line_that_grew_the_cache(tmp_path):
    script = """import torch
torch.empty(64 << 20, dtype=torch.uint8, device="cuda")
kept = [torch.empty(16 << 20, dtype=torch.uint8, device="cuda") for _ in range(5)]
"""
    (tmp_path / "fill.py").write_text(script)
    run = run_python(tmp_path, "fill.py")
    for space in ("device", "gpu"):
        result = gpumemtrace("check", run.directory, "--max-peak", f"{space}=70MiB")
        assert result.returncode == 1
        assert "80.0 MiB of it was torch tensors and cache" in result.stdout
        assert "fill.py:3" in result.stdout
        assert "fill.py:2" not in result.stdout


def test_a_pluggable_allocators_tensors_leave_the_idle_cache_as_it_is(tmp_path):
    run = run_pluggable(tmp_path, 300, "drop")
    truth, (device,) = printed(run), gpu_process(run)["devices"]
    assert (truth["live"], truth["reserved"]) == (300 * MIB, 900 * MIB)
    assert held_shares(device["at_end"]) == {"torch tensors": 300, "torch cache, unused": 600}


def test_sleeping_tensors_are_shown_as_unmapped(tmp_path):
    run = run_pluggable(tmp_path, "doze", 700, 400)
    process = gpu_process(run)
    assert find_space(process, "pool", 0, "torch")["peak_bytes"] == 700 * MIB
    assert find_space(process, "pool", 0, "torch")["reserved_peak_bytes"] == 700 * MIB
    unmapped = find_space(process, "pool", 0, "torch-unmapped")
    (site,) = sites_at(unmapped, PROGRAMS / "pluggable.py", "keys")
    assert (unmapped["unmapped"], site["live_bytes"]) == (True, 300 * MIB)
    (oom,) = process["ooms"]
    assert held_shares(oom) == {"torch tensors": 700}
    assert [finding["kind"] for finding in run.report["findings"]] == ["too_large"]
    assert "whose memory is unmapped: 300.0 MiB" in text_report(run.directory)


def test_tensors_come_back_when_they_wake(tmp_path):
    run = run_pluggable(tmp_path, "doze", "wake", 100)
    process, truth = gpu_process(run), printed(run)
    tensors = find_space(process, "pool", 0, "torch")
    assert (tensors["live_bytes"], tensors["allocations"]) == (truth["live"], truth["allocations"])
    assert find_space(process, "pool", 0, "torch-unmapped")["live_bytes"] == 0
    assert held_shares(process["devices"][0]) == {"torch tensors": 400, "torch cache, unused": 300}
    assert (tensors["reserved_bytes"], run.report["findings"]) == (truth["reserved"], [])


@pytest.mark.parametrize("allocator", ["", "pinned_use_cuda_host_register:True"])
def test_pinned_tensors_match_pytorchs_counters(tmp_path, allocator):
    run = run_python(tmp_path, PROGRAMS / "pinned.py", allocator=allocator)
    process, truth = gpu_process(run), printed(run)
    tensors = find_space(process, "pool", pool="torch-pinned")
    assert (tensors["live_bytes"], tensors["allocations"]) == (truth["asked"], truth["allocations"])
    (site,) = sites_at(tensors, PROGRAMS / "pinned.py", "offload")
    assert site["live_bytes"] == 33 * MIB
    assert shares({"breakdown": find_space(process, "pinned")["breakdown_at_end"]}) == {
        "torch pinned tensors": truth["asked"],
        "torch pinned rounding": truth["active"] - truth["asked"],
        "torch pinned cache, unused": truth["segments"] - truth["active"],
    }
    assert only_ledger(tmp_path)["spaces"]["pinned"]["live_bytes"] == truth["segments"]
    assert process["notes"] == []
    budgets = [("--max-live", f"{space}=0") for space in ("pool", "pool:torch-pinned")]
    assert [gpumemtrace("check", run.directory, *budget).returncode for budget in budgets] == [0, 1]


def test_running_out_of_pinned_memory_lists_the_pinned_tensors(tmp_path):
    (source := tmp_path / "stage.py").write_text(
        "import torch\n"
        "kept = torch.empty(130 << 20, dtype=torch.uint8, pin_memory=True)\n"
        "torch.empty(1 << 46, dtype=torch.uint8, pin_memory=True)\n"
    )
    run = run_python(tmp_path, source, status=1)
    (finding,) = run.report["findings"]
    assert finding["text"].startswith("Out of pinned memory")
    assert "The torch pinned tensors held 130.0 MiB" in finding["text"]
    post_mortem = text_report(run.directory).split("Held then, in torch pinned tensors:\n")[1]
    assert post_mortem.splitlines()[0].endswith("1 block   <module> (stage.py:2)")


def test_fragmentation_names_the_survivors(tmp_path):
    source = PROGRAMS.parent / "planted" / "pinned_down_segments.py"
    run = run_python(tmp_path, source, env={"GPUSIM_CAPACITY": "8G"}, status=1)
    (survivor,) = gpu_process(run)["ooms"][0]["survivors"]
    assert (survivor["blocks"], survivor["bytes"]) == (6, 6 * 100 * MIB)
    assert survivor["idle_bytes"] == 6 * 900 * MIB
    assert (
        "5.3 GiB kept by tensor (pinned_down_segments.py:7) < " in run.report["findings"][0]["text"]
    )


def layout(snapshot):
    return {
        (segment["address"], segment["total_size"], segment["segment_type"]): [
            (block["address"], block["size"], block["state"]) for block in segment["blocks"]
        ]
        for segment in snapshot["segments"]
    }


def block_actions(snapshot):
    """PyTorch's trace has the sizes that were asked for, where we know only the blocks'."""
    (trace, *_) = snapshot["device_traces"]
    wanted = "alloc", "free_requested", "free_completed", "segment_alloc", "segment_free"
    return [(entry["action"], entry["addr"]) for entry in trace if entry["action"] in wanted]


READ = """
import pickle, sys
from torch.cuda import _memory_viz as viz
for path in sys.argv[1:]:
    snapshot = pickle.load(open(path, "rb"))
    print(viz.segsum(snapshot).split("segments:")[1].split("total_allocated")[0].split())
    assert "out of memory" in viz.trace(snapshot).lower() or "OutOfMemory" in viz.trace(snapshot)
    assert viz.segments(snapshot, format_flamegraph=str).count("snapshot.py") > 10
    assert viz.trace_plot(snapshot) and viz.segment_plot(snapshot)
"""


@pytest.mark.parametrize("allocator", CONFIGURATIONS)
def test_a_snapshot_matches_pytorchs_own(tmp_path, allocator):
    source = PROGRAMS / "snapshot.py"
    run = run_python(tmp_path, source, allocator=allocator, status=1)
    ours, theirs = (
        read_snapshot(run.directory),
        pickle.loads((tmp_path / "theirs.pickle").read_bytes()),
    )
    assert layout(ours) == layout(theirs)
    assert block_actions(ours) == block_actions(theirs)
    last = ours["device_traces"][0][-1]
    assert (last["action"], last["size"]) == ("oom", 1 << 40)
    line = {"name": "<module>", "filename": str(source), "line": marked_line(source, "made")}
    for segment in ours["segments"]:
        for block in segment["blocks"]:
            assert (line in block["frames"]) == (block["state"] == "active_allocated")
    read = succeed(PYTHON, "-c", READ, tmp_path / "snapshot.pickle", tmp_path / "theirs.pickle")
    assert len(set(read.stdout.splitlines())) == 1
