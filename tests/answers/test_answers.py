"""Programs with one planted cause each, or none. PyTorch's are in tests/torch/test_planted.py."""

import sys
from pathlib import Path

import pytest
from sim.simulator import SIM, simulate
from support.answers import HEALTHY, check_answer, findings
from support.harness import cuda_headers, gpumemtrace, program, succeed

PROGRAMS = Path(__file__).parent / "programs"
CARD = {"profile": "realistic", "capacity": "8G"}
FOUND = {
    "forgotten_results.c": "leak",
    "results_fill_the_card.c": "leak",
    "one_huge_grid.c": "too_large",
    "scratch_in_a_loop.c": "churn",
    "reset_hides_blocks.cpp": "unfreed",
    "sessions_map.cpp": "leak",
    "request_log.py": "leak",
    "layers_then_steps.c": HEALTHY,
    "eigen_matrices.cpp": HEALTHY,
    "ledger.rs": HEALTHY,
    "bounded_cache.py": HEALTHY,
    "beside_a_neighbour.c": "neighbour",
    "under_a_limit.c": "limit",
    "wrong_device_first.c": "stray_context",
    "freed_twice.cpp": "error",
    "pinned_per_frame.cpp": "leak",
    "worker_threads.c": "leak",
    "event_history.rs": "leak",
    "pool_worker.py": "leak",
    "doubling_buffer.cpp": HEALTHY,
    "retries_smaller.c": HEALTHY,
    "parse_then_serve.py": HEALTHY,
    "layers_do_not_fit.c": "too_large",
    "appended_history.c": "leak",
    "shared_cycle.cpp": "leak",
    "reads_then_exits.c": HEALTHY,
    "ring_of_frames.c": HEALTHY,
    "sorted_words.py": HEALTHY,
    "invoice_renderer_cached_method.py": "leak",
    "map_tile_server.py": HEALTHY,
    "log_segment_batcher.rs": HEALTHY,
    "point_cloud_sort_workspace.cpp": HEALTHY,
}
MACHINES = {"beside_a_neighbour.c": {"other_bytes": "6G"}, "under_a_limit.c": {"mps_limit": "2G"}}


def command_for(source, folder):
    if source.suffix == ".py":
        return sys.executable, source
    if source.suffix == ".rs":
        succeed("rustc", "-g", "-O", source, "--out-dir", folder)
        return (folder / source.stem,)
    # Eigen is reached as a submodule would be, outside the system's folders.
    (folder / "eigen").symlink_to("/usr/include/eigen3")
    eigen = [f"-isystem{folder / 'eigen'}", "-fno-canonical-system-headers"]
    flags = eigen if "Eigen" in source.read_text() else []
    return (program(source, f"-isystem{cuda_headers()}", *flags, SIM / "libcudart.so.13"),)


def run_program(folder, name, *arguments, status=0, **machine):
    command = command_for(PROGRAMS / name, folder)
    return simulate(folder, *command, *arguments, gpu=CARD | machine, status=status, report=None)


def fails(name):
    return "return 1;" in (PROGRAMS / name).read_text()


@pytest.mark.parametrize(("name", "kind"), FOUND.items())
def test_the_answer(tmp_path, name, kind):
    run = run_program(tmp_path, name, status=int(fails(name)), **MACHINES.get(name, {}))
    check_answer(run, PROGRAMS / name, kind)


def test_a_leak_does_not_hide_its_unfreed_blocks_from_a_gate(tmp_path):
    run = run_program(tmp_path, "forgotten_results.c")
    assert gpumemtrace("check", run.directory, "--fail-on", "unfreed").returncode == 1


def test_a_tool_of_the_system_that_gathers_data_is_healthy(profile):
    count = "BEGIN { for (i = 0; i < 2000000; i++) seen[i] = i }"
    assert findings(profile("/usr/bin/awk", count)) == []


@pytest.mark.parametrize("name", [name for name, kind in FOUND.items() if kind])
def test_following_the_next_step_mends_it(tmp_path, name):
    """With an argument, a program does as its finding says. Where the machine is the cause, the
    program stays as it is and gets a better one."""
    arguments = [] if name in MACHINES else ["mended"]
    assert findings(run_program(tmp_path, name, *arguments)) == []
