"""The budget for stacks, held against the test programs' own counts and known shape."""

import sys
from pathlib import Path

import pytest
from support.harness import (
    KIB,
    MIB,
    find_space,
    gpumemtrace,
    program,
    read_report,
    text_report,
)
from support.stacks import FREE_THREADED_VERSIONS, PYTHON_VERSIONS, functions, python

PROGRAMS = Path(__file__).parent / "programs"
PAST_THE_BUDGET = 30_000
LEAKED_BYTES = 20_000 * 100


def many_stacks():
    return program(PROGRAMS / "many_stacks.c")


def folded(run, *filters):
    """The bytes of each stack, which is a list of frames from the root."""
    text = text_report(run.directory, "--format", "folded", *filters)
    rows = (line.rsplit(" ", 1) for line in text.splitlines())
    return [([f.split(" (")[0] for f in stack.split(";")], int(n)) for stack, n in rows]


def held_under(run, *callers):
    rows = folded(run, "--space", "host", "--at", "end")
    return sum(size for stack, size in rows if set(callers) <= set(stack))


def largest(run, count=20):
    (process,) = read_report(run.directory, "--top", str(count))["processes"]
    return process


def test_the_first_stacks_are_all_whole(profile):
    run = profile(many_stacks(), 16384, "nothing")
    assert largest(run)["stacks"]["short"] == 0
    assert "short" not in text_report(run.directory)


def test_exact_keeps_stacks_past_the_default_budget(profile):
    run = profile(many_stacks(), PAST_THE_BUDGET, "nothing", host="exact")
    assert largest(run)["stacks"]["short"] == 0


@pytest.mark.parametrize("depth", [1, 2, 128])
def test_every_block_is_still_counted(profile, depth):
    run = profile(many_stacks(), PAST_THE_BUDGET, "slow", depth=depth)
    host = find_space(largest(run), "host")
    assert [host["allocations"], host["total_bytes"]] == list(map(int, run.stderr.split()))
    assert (host["live_bytes"], host["sampled"]) == (LEAKED_BYTES, False)
    assert held_under(run) == LEAKED_BYTES
    peak = LEAKED_BYTES + 40
    for limit, status in (peak, 0), (peak - 1, 1):
        assert gpumemtrace("check", f"--max-peak=host={limit}", run.directory).returncode == status


@pytest.mark.parametrize("budget", ["--max-peak", "--max-live"])
def test_check_does_not_blame_a_short_stack_that_might_be_ignored(profile, budget):
    def check(run, limit, ignored):
        return gpumemtrace("check", f"{budget}=host={limit}", "--ignore", ignored, run.directory)

    auto, exact = (
        profile(many_stacks(), PAST_THE_BUDGET, "fast", host=host, events="all")
        for host in ("auto", "exact")
    )
    assert check(exact, KIB, "keep").returncode == 0
    unsure = check(auto, KIB, "keep")
    assert unsure.returncode == 2 and "GPUMEMTRACE_HOST=exact" in unsure.stderr
    assert check(auto, LEAKED_BYTES // 10, "keep").returncode == 0
    assert check(auto, LEAKED_BYTES // 2, "drop").returncode == 1


def test_reports_say_where_stacks_are_short(profile):
    run = profile(many_stacks(), PAST_THE_BUDGET, "fast")
    process = largest(run)
    assert PAST_THE_BUDGET - 20_000 < process["stacks"]["short"] < PAST_THE_BUDGET
    short = [s for s in find_space(process, "host")["sites"] if s["stack_end"] == "short"]
    assert short
    for site in short:
        names = functions(site)
        assert names[:4] == ["innermost", "inner", "outer", "allocate"][: len(names)]
        assert "main" not in names
    text = text_report(run.directory)
    assert "outer (many_stacks.c" in text and "[short stack]" in text
    share = sum(site["bytes_at_peak"] for site in short) / find_space(process, "host")["peak_bytes"]
    assert ("is in rows marked [short stack]" in text) == (share > 0.1)
    assert ["[short stack]", "outer", "inner", "innermost"] in [s[-4:] for s, _ in folded(run)]


def test_large_blocks_and_pools_keep_whole_stacks(profile):
    process = largest(profile(many_stacks(), PAST_THE_BUDGET, "large"), 1)
    for kind, size in ("host", 64 * KIB), ("mmap", MIB), ("pool", 8):
        (site,) = find_space(process, kind)["sites"]
        assert (site["live_bytes"], site["stack_end"]) == (size, "whole")
        assert {"take_large_blocks", "main"} <= set(functions(site))


@pytest.mark.parametrize(("how", "threads"), [("fast", 1), ("slow", 1), ("threads", 4)])
def test_a_late_leak_of_small_blocks_is_named(profile, how, threads):
    run = profile(many_stacks(), PAST_THE_BUDGET, how)
    assert held_under(run, "keep", "leak") >= 0.9 * threads * LEAKED_BYTES


@pytest.mark.parametrize(
    ("how", "caller"), [("array", "leak_below_an_array"), ("fibers", "leak_in_a_fiber")]
)
def test_a_late_leak_is_named_wherever_the_stack_pointer_is(profile, how, caller):
    assert held_under(profile(many_stacks(), PAST_THE_BUDGET, how), caller) >= 0.9 * LEAKED_BYTES


def test_huge_blocks_that_are_kept_are_named_after_many_that_were_not(profile):
    run = profile(many_stacks(), PAST_THE_BUDGET, "huge")
    assert held_under(run, "keep", "leak_huge_blocks") >= 0.9 * 20 * MIB


def test_a_late_leak_whose_stack_always_differs_has_its_inner_callers(profile):
    assert (
        held_under(profile(many_stacks(), PAST_THE_BUDGET, "varied"), "keep") >= 0.9 * LEAKED_BYTES
    )


@pytest.mark.parametrize("noise", ["small-noise", "large-noise"])
def test_a_run_ten_times_as_long_keeps_no_more_stacks(profile, noise):
    short, long = (profile(many_stacks(), count, noise) for count in (40_000, 400_000))
    assert largest(long)["stacks"]["short"] - largest(short)["stacks"]["short"] == 360_000


@pytest.mark.parametrize("version", PYTHON_VERSIONS + FREE_THREADED_VERSIONS[:2])
def test_short_stacks_have_the_python_line(profile, version):
    script = PROGRAMS / "many_stacks.py"
    run = profile(python(version).executable, script, 20_000, "leak")
    line = script.read_text().splitlines().index("    libc.malloc(12345)") + 1
    rows = text_report(run.directory, "--format", "folded", "--at", "end")
    if not version.endswith("t"):  # whose objects do not come from malloc
        assert held_under(run, "remember", "handle_request", "<module>") >= 0.9 * 2000 * 1000
    assert any(
        "[short stack]" in row and f"many_stacks.py:{line})" in row for row in rows.splitlines()
    )


def test_the_hosts_overflow_leaves_pools_their_stacks(profile):
    run = profile(
        sys.executable, PROGRAMS / "many_stacks.py", 25_000, "long-host-names", host="exact"
    )
    process = largest(run, 1)
    assert process["stacks"]["overflow"] > 0
    assert any("[overflow]" in note for note in process["notes"])
    (site,) = find_space(process, "pool")["sites"]
    assert site["stack_end"] == "whole" and "track" in functions(site)


def test_a_pools_stacks_are_bounded_too(profile):
    count = 40_000
    run = profile(sys.executable, PROGRAMS / "many_stacks.py", count, "long-names", host="off")
    pool = find_space(largest(run, 1), "pool")
    (site,) = pool["sites"]
    assert (pool["live_bytes"], site["stack_end"]) == (8 * count, "overflow")
    # 128 MiB hold at most this many names of 4 KiB.
    assert count - 32768 <= site["live_blocks"] < count - 30_000
    assert f"{site['live_blocks']:,} blocks  [overflow]" in text_report(run.directory)
