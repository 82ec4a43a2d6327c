"""Host memory: the malloc family, the C++ operators, mappings, threads and sampling."""

import ctypes.util
import re
import shutil
from pathlib import Path

import pytest
from support.harness import LIBRARY, ROOT, execute, program, total

PROGRAMS = Path(__file__).parent / "programs"
FAMILY = {  # function: (allocations, bytes still held)
    "by_malloc": (1, 1001),
    "by_empty_malloc": (1, 0),
    "by_calloc": (1, 1002),
    "by_realloc": (2, 1003),
    "by_realloc_of_null": (1, 1004),
    "by_reallocarray": (2, 1005),
    "by_posix_memalign": (1, 1006),
    "by_aligned_alloc": (1, 1024),
    "by_memalign": (1, 1008),
    "by_valloc": (1, 1009),
    "by_pvalloc": (1, 1010),
    "by_realloc_to_nothing": (1, 0),
    "by_failing_realloc": (1, 1011),
    "by_failing_malloc": (0, 0),
    "by_overflowing_calloc": (0, 0),
    "by_overflowing_reallocarray": (1, 1012),
    "by_bad_alignment": (0, 0),
}
OPERATORS = {
    "plain": (2, 1001),
    "array": (2, 1002),
    "sized": (2, 1003),
    "nothrow": (2, 1004),
    "aligned": (2, 1005),
    "aligned_array": (2, 1006),
    "empty": (2, 0),
}
ALLOCATORS = ["jemalloc", "tcmalloc_minimal", "mimalloc"]


def figures(space, functions):
    return {f: (total(space, f, "allocations"), total(space, f, "live_bytes")) for f in functions}


def test_the_library_needs_only_libc():
    needed = re.findall(r"NEEDED.*\[(.*)\]", execute("readelf", "-d", LIBRARY).stdout)
    glibc = {"libc.so.6", "libdl.so.2", "libpthread.so.0", "ld-linux-x86-64.so.2"}
    assert "libc.so.6" in needed
    assert set(needed) <= glibc


def test_malloc_family_is_counted(profile):
    assert figures(profile(program(PROGRAMS / "family.c")).space("host"), FAMILY) == FAMILY


@pytest.mark.parametrize("mode", ["exact", "sampled", "off"])
def test_malloc_family_behaves_the_same(profile, mode):
    binary = program(PROGRAMS / "family.c")
    assert profile(binary, host=mode, sample="1k").stdout == execute(binary).stdout


def test_host_off_records_no_host_memory(profile):
    assert profile(program(PROGRAMS / "mappings.c"), host="off").process["spaces"] == []


def test_operators_are_counted_at_the_size_asked_for(profile):
    run = profile(program(PROGRAMS / "operators.cpp"))
    assert run.stdout == "bad_alloc\n1\n"
    assert figures(run.space("host"), OPERATORS) == OPERATORS
    assert total(run.space("host"), "after_failure", "live_bytes") == 1007


@pytest.mark.parametrize("name", ["stdc++", "jemalloc"])
def test_a_failed_new_leaves_no_size_behind(profile, name):
    env = {"LD_PRELOAD": f"{LIBRARY}:{ctypes.util.find_library(name)}"}
    host = profile(program(PROGRAMS / "failing_new.cpp"), env=env).space("host")
    expected = {"handler": (3, 3 * 1001), "kept": (6, 6 * 1002)}
    assert figures(host, expected) == expected
    assert host["peak_bytes"] < 1 << 20


def test_operators_of_a_plugin_in_a_c_program_are_counted(profile):
    plugin = program(PROGRAMS / "operators.cpp", name="operators.so")
    host = profile(program(PROGRAMS / "load_plugin.c"), plugin).space("host")
    assert figures(host, ["plain", "array"]) == {"plain": (2, 1001), "array": (2, 1002)}


def test_a_plugin_keeps_its_own_operators(profile):
    command = (
        program(PROGRAMS / "load_plugin.c"),
        program(PROGRAMS / "own_new.cpp", name="own_new.so"),
    )
    assert execute(*command).returncode == 0
    assert profile(*command).status == 0


@pytest.mark.parametrize("linked", [False, True])
@pytest.mark.parametrize("name", ALLOCATORS)
def test_another_allocator_is_used_and_counted_once(profile, name, linked):
    library = ctypes.util.find_library(name)
    flags = ["-Wl,--no-as-needed", f"-l:{library}"] if linked else []
    env = {} if linked else {"LD_PRELOAD": f"{LIBRARY}:{library}"}
    run = profile(program(PROGRAMS / "operators.cpp", "-DNO_FAILURE", *flags), env=env)
    assert figures(run.space("host"), OPERATORS) == OPERATORS
    assert all(
        space["total_bytes"] == 0 for space in run.process["spaces"] if space["kind"] == "mmap"
    )

    family = program(PROGRAMS / "family.c", *flags)
    alone = execute(family, env={} if linked else {"LD_PRELOAD": library})
    assert profile(family, env=env).stdout.splitlines()[0] == alone.stdout.splitlines()[0]


@pytest.mark.parametrize("name", ALLOCATORS)
def test_an_allocator_preloaded_ahead_of_us_is_named(profile, name):
    library = ctypes.util.find_library(name)
    binary = program(PROGRAMS / "operators.cpp", "-DNO_FAILURE")
    run = profile(binary, env={"LD_PRELOAD": f"{library}:{LIBRARY}"})
    assert library in str(run.process["notes"])
    assert "first in LD_PRELOAD" in str(run.process["notes"])


def test_mappings(profile):
    space = profile(program(PROGRAMS / "mappings.c")).space("mmap")
    pages = {"with_hole": 7, "grown": 300, "not_grown": 4, "committed": 5, "replaced_by_file": 2}
    pages |= {"badly_unmapped": 1, "by_malloc": 0}
    assert {name: total(space, name, "live_bytes") / 4096 for name in pages} == pages
    assert (space["live_bytes"], space["live_blocks"]) == (sum(pages.values()) * 4096, 6)


def test_threads_passing_blocks_give_an_exact_peak_and_no_leak(profile):
    host = profile(program(PROGRAMS / "hand_over.c"), env={"MALLOC_ARENA_MAX": 1}).space("host")
    assert total(host, "take", "allocations") == 4 * 100_001
    assert total(host, "take", "bytes_at_peak") == 4 * 100_000
    assert total(host, "take", "live_bytes") == 0


def test_sampling_is_unbiased_and_keeps_large_blocks(profile):
    binary = program(PROGRAMS / "mixture.c")
    exact = profile(binary).space("host")
    sampled = profile(binary, host="sampled", sample=2048).space("host")
    assert (exact["sampled"], sampled["sampled"]) == (False, True)
    # The thinnest figure rests on 780 samples, so a fifth is more than five standard deviations.
    for site in ("tiny", "medium", "in_short_threads", "regrown"):
        for figure in ("allocations", "total_bytes", "live_bytes"):
            assert total(sampled, site, figure) == pytest.approx(
                total(exact, site, figure), rel=0.2
            )
    assert sampled["total_bytes"] == pytest.approx(exact["total_bytes"], rel=0.02)
    assert figures(sampled, ["large"]) == {"large": (6, 15000)}


def valgrind_counts(command, text, env):
    options = "--run-libc-freeres=no", "--run-cxx-freeres=no", "--undef-value-errors=no"
    log = execute("valgrind", *options, *command, input=text, env=env, timeout=400).stderr
    usage = re.search(r"([\d,]+) allocs, ([\d,]+) frees, ([\d,]+) bytes allocated", log)
    return [int(number.replace(",", "")) for number in usage.groups()]


def our_counts(profile, command, text, env):
    host = profile(*command, input=text, env=env).space("host")
    return [host["allocations"], host["frees"], host["total_bytes"]]


def test_sqlite_agrees_with_valgrind(profile):
    script = (ROOT / "tests/workloads/tables.sql").read_text().replace("300000", "10000")
    command = shutil.which("sqlite3"), ":memory:"
    assert our_counts(profile, command, script, {}) == valgrind_counts(command, script, {})


def test_python_agrees_with_valgrind(profile):
    # Python copies the environment, which differs between the tools by a few variables.
    command = "/usr/bin/python3", "-S", "-"
    env = {"PYTHONMALLOC": "malloc", "PYTHONHASHSEED": 0}
    script = "rows = [{'id': str(i)} for i in range(%d)]\n"

    def growth(count):
        few, many = (count(command, script % rows, env) for rows in (10_000, 50_000))
        return many, [after - before for before, after in zip(few, many)]

    # The first run on a machine can give its library's folders an access time with nanoseconds,
    # after which each `stat` of them allocates more.
    execute(*command, input="")
    ours, our_growth = growth(lambda *arguments: our_counts(profile, *arguments))
    theirs, their_growth = growth(valgrind_counts)
    assert our_growth[:2] == their_growth[:2]
    # Integers made from addresses take 608 bytes more in all when the heap lands above 1 GiB,
    # and our variable's length varies. One byte wrong in each row would be 40,000.
    assert our_growth[2] == pytest.approx(their_growth[2], abs=1024)
    assert ours[:2] == pytest.approx(theirs[:2], abs=50)
