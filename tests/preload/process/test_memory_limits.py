"""The profiler's memory does not stand between a program and its limits."""

import errno

import pytest
from sim.simulator import simulate
from support.harness import cuda_headers, execute, find_space
from support.life import LONG_CHURN, churned, held, life_program, root_of, unharmed

# Loaded modules of ours or on our behalf that stay in the program's count.
LIBRARY_STUBS_KIB = 128


@pytest.mark.parametrize("way", ["malloc", "calloc", "realloc", "posix_memalign", "mmap", "mremap"])
def test_a_request_that_fails_because_of_us_gets_our_memory(profile, tmp_path, way):
    run = unharmed(profile, tmp_path, life_program("crowded.c"), way)
    assert run.stderr.count("out of memory; the program runs on") == 1
    root, child = run.report["processes"]
    assert held(root) == 111 and find_space(root, "host")["live_blocks"] >= 1_000_000
    for process, status in (root, 0), (child, 7):
        assert (process["complete"], process["exit_status"]) == (False, status)
        assert any("ran out of memory" in note for note in process["notes"])


def test_a_request_that_would_fail_anyway_does_not_end_the_profile(profile, tmp_path):
    run = unharmed(profile, tmp_path, life_program("crowded.c"), "too much")
    assert all(process["complete"] for process in run.report["processes"])


def test_cuda_nvtx_and_sessions_go_on_when_our_memory_has_gone(tmp_path):
    run = simulate(tmp_path, life_program("outlives_tracking.c", f"-isystem{cuda_headers()}"))
    assert any("ran out of memory" in note for note in run.process["notes"])


@pytest.fixture
def own_kib():
    return int(execute(life_program("locks_memory.c"), "-", 0).stdout)


@pytest.mark.parametrize("way", ["mlockall", "SYS_mlockall"])
def test_mlockall_leaves_our_memory_out(profile, own_kib, way):
    command = life_program("locks_memory.c"), way, own_kib + 2048
    bare, run = execute(*command), profile(*command)
    assert bare.returncode == 0, bare.stdout
    for alone, profiled in zip(bare.stdout.split(), run.stdout.split(), strict=True):
        assert abs(int(profiled) - int(alone)) <= LIBRARY_STUBS_KIB
    process = root_of(run.report)
    assert (held(process), churned(process)) == (16 * 100, 16 * LONG_CHURN + 1)


@pytest.mark.parametrize(("room", "status"), [(1, 0), (-1, errno.ENOMEM)])
def test_mlockall_holds_only_the_program_to_the_limit(profile, own_kib, room, status):
    command = life_program("locks_memory.c"), "no threads", own_kib + room * LIBRARY_STUBS_KIB
    assert execute(*command).returncode == status
    profile(*command, status=status)
