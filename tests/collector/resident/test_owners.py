"""One process's resident memory, against /proc and what the program is known to have touched."""

import ctypes.util

import pytest
from resident_program import PROGRAMS, binary, hold, resident_at
from sim.simulator import SIM
from support.harness import (
    KIB,
    MIB,
    cuda_headers,
    execute,
    find_space,
    gpumemtrace,
    preloaded,
    program,
    read_report,
    text_report,
    total,
)
from support.resident import Held, check_account, near, owners

EVERY_WAY = (
    "large_block",
    "small_blocks",
    "untouched",
    "only_read",
    "quarter_mapping",
    "dropped_mapping",
    "static_table",
    "thread_stacks",
    "memory_file",
    "named_segment",
)
HOLES_BYTES = 4000 * 40000


@pytest.mark.parametrize("mode", ["auto", "exact", "sampled"])
def test_each_owner_and_line_has_what_it_touched(tmp_path, mode):
    run = hold(tmp_path, *EVERY_WAY, host=mode, sample="64K")
    resident = run.process["resident"]
    check_account(resident, run.peak)
    check_account(resident["at_end"], run.peak)
    assert max(size for _, size in resident["timeline"]) == near(run.peak)
    found = owners(resident)
    assert found["live heap"] == near(192 * MIB)
    assert found["malloc's headers and padding"] == pytest.approx(16 * MIB, rel=0.15)
    assert found["mappings"] == near(64 * MIB)
    assert found["shared memory"] == near(144 * MIB)
    assert found["static data"] == near(56 * MIB)
    assert found["stacks"] == near(32 * MIB)
    touched = {
        "host": {"large_block": 128, "untouched": 0, "only_read": 0},
        "mmap": {"quarter_mapping": 64, "dropped_mapping": 0},
        "shared": {"memory_file": 128, "named_segment": 16},
    }
    for kind, sizes in touched.items():
        for function, size in sizes.items():
            assert total(find_space(run.process, kind), function, "resident_bytes") == near(
                size * MIB, 3 * MIB
            ), function
    assert resident_at(resident, "small_blocks") == pytest.approx(64 * MIB, rel=0.15)
    assert run.kinds == []


def test_the_totals_need_no_tracking(tmp_path):
    run = hold(tmp_path, "small_blocks", "memory_file", host="off")
    resident = run.process["resident"]
    assert resident["peak_bytes"] == near(run.peak)
    assert owners(resident)["heap, live or freed"] == near(80 * MIB)
    assert owners(resident)["shared memory"] == near(128 * MIB)
    assert run.kinds == []


def test_untouched_small_blocks_take_nothing_from_touched_ones(tmp_path):
    run = hold(tmp_path, "sparse_blocks", "small_blocks")
    check_account(run.process["resident"], run.peak)
    assert resident_at(run.process["resident"], "small_blocks") == pytest.approx(64 * MIB, rel=0.1)


def test_memory_that_no_hook_saw_is_unexplained(tmp_path):
    run = hold(tmp_path, "large_block", "unseen_mapping", "small_blocks")
    assert owners(run.process["resident"])["unexplained"] == near(64 * MIB)
    assert run.kinds == []


def test_the_exit_report_has_one_host_section_led_by_what_was_touched(tmp_path):
    run = hold(tmp_path, "untouched", "large_block", "quarter_mapping", report="stderr")
    (section,) = (part for part in run.stderr.split("\n\n") if part.startswith(("Host", "Shared")))
    assert " resident at " in section.splitlines()[0]
    assert "large_block" in section.split("by line:\n")[1].splitlines()[0]
    assert "host 4.1 GiB" in section
    assert "Host: peak 4.1 GiB" in text_report(run.directory)


@pytest.mark.parametrize(
    "ways",
    [
        ("spike",),
        ("rest", "spike", "rest"),
        ("spike", "spike", "rest"),
        ("untouched", "rest", "spike", "rest"),
    ],
)
def test_a_peak_between_two_readings_keeps_its_line(tmp_path, ways):
    run = hold(tmp_path, *ways)
    check_account(run.process["resident"], run.peak)
    assert resident_at(run.process["resident"], "spike") == near(96 * MIB)
    assert run.host["peak_bytes"] == near(run.peak)
    assert run.process["resident"]["at_end"]["bytes"] < 16 * MIB


@pytest.mark.parametrize("way", ["holes", "holes_in_a_thread"])
def test_freed_heap_that_stays_resident_is_a_finding(tmp_path, way):
    run = hold(tmp_path, way, "rest")
    check_account(run.process["resident"]["at_end"], run.resident[run.child.pid])
    (finding,) = run.report["findings"]
    assert (finding["kind"], finding["bytes"]) == ("retained_heap", near(HOLES_BYTES))
    assert finding["stack"][0]["function"] == "leave_holes"
    assert "malloc_trim" in finding["text"]
    assert gpumemtrace("check", run.directory, "--fail-on", "retained_heap").returncode == 1


def test_following_its_next_step_mends_it(tmp_path):
    assert hold(tmp_path, "holes", "trim", "rest").kinds == []


def test_freed_heap_that_is_used_again_is_no_finding(profile):
    assert profile(binary(), "holes", "rest", "holes").report["findings"] == []


@pytest.mark.parametrize("name", ["jemalloc", "tcmalloc_minimal", "mimalloc"])
def test_another_allocator(tmp_path, name):
    libraries = f"{preloaded(tmp_path)['LD_PRELOAD']}:{ctypes.util.find_library(name)}"
    run = hold(tmp_path, "small_blocks", "large_block", env={"LD_PRELOAD": libraries})
    check_account(run.process["resident"], run.peak)
    assert owners(run.process["resident"])["live heap"] == pytest.approx(192 * MIB, rel=0.1)


def test_shared_segments_are_a_space(profile):
    run = profile(binary(), "system_v", "named_segment", "memory_file")
    shared = run.space("shared")
    held = {
        name: total(shared, name, "live_bytes")
        for name in ("system_v", "named_segment", "memory_file")
    }
    assert held == {"system_v": 8 * MIB, "named_segment": 16 * MIB, "memory_file": 128 * MIB}
    assert (shared["allocations"], shared["live_blocks"]) == (4, 3)
    for budget, status in {
        "shared=100MiB": 1,
        "shared=152MiB": 0,
        "resident=100MiB": 1,
        "resident=200MiB": 0,
    }.items():
        result = gpumemtrace("check", run.directory, "--max-peak", budget)
        assert result.returncode == status, result.stdout + result.stderr
        assert ("memory_file" in result.stdout) == bool(status)


def test_mappings_made_through_syscall(profile):
    mappings = profile(binary(), "through_syscall").space("mmap")
    assert (mappings["peak_bytes"], total(mappings, "through_syscall", "live_bytes")) == (
        64 * MIB,
        32 * MIB,
    )


def test_without_proc_it_is_unknown(tmp_path):
    variables = [f"{name}={value}" for name, value in preloaded(tmp_path / "run").items()]
    script = 'mount -t tmpfs none /proc && exec env "$@"'
    result = execute(
        "unshare",
        "--map-root-user",
        "--mount",
        "sh",
        "-c",
        script,
        "sh",
        *variables,
        binary(),
        "large_block",
    )
    assert result.returncode == 0, result.stderr
    report = read_report(tmp_path / "run")
    (process,) = report["processes"]
    assert (process["resident"], report["hosts"]) == (None, [])
    assert find_space(process, "host")["peak_bytes"] == near(128 * MIB, 8 * KIB)
    assert {site["resident_bytes"] for site in find_space(process, "host")["sites"]} == {None}
    assert gpumemtrace("check", tmp_path / "run", "--max-peak", "resident=1GiB").returncode == 2


def test_pinned_memory_is_not_also_a_mapping(tmp_path):
    binary = program(PROGRAMS / "pinned.c", f"-isystem{cuda_headers()}", SIM / "libcudart.so.13")
    run = Held(tmp_path, binary, env={"LD_LIBRARY_PATH": SIM}).measure().finish()
    check_account(run.process["resident"], run.peak)
    assert owners(run.process["resident"])["pinned"] == near(96 * MIB)
