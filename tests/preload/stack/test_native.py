"""Native stacks as the report shows them, also in programs that make them hard to take."""

import os
import random
import re
import shutil
from pathlib import Path

import pytest
from support.harness import execute, find_space, program, sites_in
from support.stacks import WORKLOADS, functions, plugin, site_of

PROGRAMS = Path(__file__).parent / "programs"

both_unwinders = pytest.mark.parametrize("unwind", ["fast", "libunwind"])
both_loaders = pytest.mark.parametrize(
    "loader", [(), ("-DWITHOUT_FIND_OBJECT", "-rdynamic")], ids=["glibc 2.35", "older glibc"]
)


def starts_with(site, *names):
    return functions(site)[: len(names)] == list(names)


def churn_sites(profile, pairs, threads, **settings):
    run = profile(program(WORKLOADS / "churn.c", "-O2"), pairs, threads, **settings)
    sites = sites_in(run.space("host"), "replace_blocks")
    assert sum(site["allocations"] for site in sites) == pairs * threads
    return sites


@pytest.mark.parametrize("threads", [1, 64])
def test_churn_has_exactly_its_stacks(profile, threads):
    sites = churn_sites(profile, 512_000 // threads, threads)
    assert len(sites) == len({tuple(functions(site)) for site in sites}) == 4**6
    assert all(functions(site).count("trunk") == 13 for site in sites)
    assert {site["stack_end"] for site in sites} == {"whole"}


@pytest.mark.parametrize(("depth", "count"), [(1, 1), (2, 4), (4, 64)])
def test_stacks_that_are_equal_within_the_depth_are_one_site(profile, depth, count):
    sites = churn_sites(profile, 40_000, 2, depth=depth)
    assert len(sites) == count
    assert {(len(site["stack"]), site["stack_end"]) for site in sites} == {(depth, "depth")}


def test_depth_zero_takes_no_stacks(profile):
    (site,) = profile(program(WORKLOADS / "churn.c", "-O2"), 400, depth=0).space("host")["sites"]
    assert site["stack"] == [] and site["allocations"] >= 400


@pytest.mark.parametrize("depth", [128, 1024])
def test_deep_recursion_and_abandoned_frames(profile, depth):
    host = profile(program(PROGRAMS / "deep.cpp", "-O2"), depth=depth).space("host")
    (bottom,) = (s for s in sites_in(host, "recurse") if s["allocations"] > 18_000)
    assert functions(bottom) == ["hold"] + ["recurse"] * (depth - 1)
    for level in range(10):
        assert starts_with(site_of(host, 1000 + level), "hold", *["recurse"] * (level + 1), "main")
    for size in (3000, 3001):
        assert starts_with(site_of(host, size), "hold", "after_leaving", "main")


def test_small_alternate_and_fiber_stacks(profile):
    host = profile(program(PROGRAMS / "odd_stacks.c", "-O2")).space("host")
    small, signalled = site_of(host, 1001), site_of(host, 1002)
    assert starts_with(small, "hold", "on_small_stack")
    assert starts_with(signalled, "hold", "on_signal_stack") and "main" in functions(signalled)
    fiber = site_of(host, 1003, blocks=100)
    assert starts_with(fiber, "hold", "on_fiber") and "run_fiber" not in functions(fiber)
    assert [site["stack_end"] for site in (small, signalled, fiber)] == ["whole"] * 3
    assert [site["allocations"] for site in sites_in(host, "run_fiber")] == [50, 50]


@both_unwinders
def test_a_signal_at_a_functions_last_byte_keeps_the_callers(profile, unwind):
    run = profile(program(PROGRAMS / "last_byte_x86_64.c", "-O2"), unwind=unwind)
    names = functions(site_of(run.space("host"), 1001))
    assert names[names.index("faulting") :][:2] == ["faulting", "main"]


def test_stacks_that_meet_but_for_the_frame_pointer_stay_apart(profile):
    host = profile(program(PROGRAMS / "same_place.c", "-O2", "-fno-stack-clash-protection")).space(
        "host"
    )
    assert starts_with(site_of(host, 1001), "hold", "reach_down", "large_frame", "main")
    assert starts_with(site_of(host, 1002), "hold", "reach_down", "small_frame", "main")


def test_generated_code(profile):
    run = profile(program(PROGRAMS / "jit_x86_64.c", "-O2"))
    followed = site_of(run.space("host"), 1001)
    assert starts_with(followed, "hold", "?", "main") and followed["stack_end"] == "whole"
    lost = site_of(run.space("host"), 1002, blocks=int(run.stdout))
    assert (functions(lost), lost["stack_end"]) == (["hold", "?"], "cut")


@both_unwinders
def test_our_own_frames_are_left_out(profile, unwind):
    host = profile(program(PROGRAMS / "own_frames.cpp"), unwind=unwind).space("host")
    site = site_of(host, 1001)
    assert starts_with(site, "hold", "on_failure") and "main" in functions(site)
    modules = {frame["module"] or "" for site in host["sites"] for frame in site["stack"]}
    assert not any("libgpumemtrace" in module for module in modules)


@both_unwinders
@both_loaders
def test_plugins_that_take_turns_at_one_address(profile, tmp_path, loader, unwind):
    names = ["first", "other", "first", "third"]
    for index, name in enumerate(names):
        shutil.copy(plugin(name, 200 + 400 * names.index(name)), tmp_path / f"{index}.so")
    paths = [f"./{index}.so" for index in range(len(names))]
    run = profile(program(PROGRAMS / "plugin_host.c", *loader), *paths, unwind=unwind)
    assert len(set(run.stdout.split())) < len(names), "no plugin took another's place"
    for index, name in enumerate(names):
        site = site_of(run.space("host"), 1001 + index)
        assert starts_with(site, name, "leak", "main")
        assert site["stack"][0]["module"] == str(tmp_path.resolve() / f"{index}.so")


@pytest.mark.parametrize("prefix", [[], ["/lib64/ld-linux-x86-64.so.2"]], ids=["direct", "loader"])
def test_the_program_has_an_absolute_path(profile, tmp_path, prefix):
    shutil.copy(program(PROGRAMS / "plugin_host.c"), tmp_path / "host")
    site = site_of(profile(*prefix, "./host", plugin("first", 200)).space("host"), 1001)
    main = site["stack"][2]
    assert (main["function"], main["module"]) == ("main", str(tmp_path.resolve() / "host"))


@both_loaders
def test_allocating_under_the_loaders_lock_while_plugins_come_and_go(profile, loader):
    arguments = f"a{plugin('first', 200)}", f"b{plugin('other', 600)}"
    run = profile(program(PROGRAMS / "loader_race.c", *loader), *arguments)
    children = [p for p in run.report["processes"] if p["pid"] != run.report["processes"][0]["pid"]]
    host = find_space(run.report["processes"][0], "host")
    assert starts_with(site_of(host, 3, blocks=300), "hold", "visit")
    for letter, name in (("a", "first"), ("b", "other")):
        assert starts_with(site_of(host, 1000 + ord(letter), 300), name, "leak", "use_plugin")
    assert len(children) == 10
    for child in children:
        assert starts_with(site_of(find_space(child, "host"), 5000), "hold", "main")


def unwind_sections(path):
    table = execute("readelf", "--wide", "--sections", path).stdout
    rows = re.findall(r"\.eh_frame\S* +\S+ +\w+ (\w+) (\w+)", table)
    return [range(int(offset, 16), int(offset, 16) + int(size, 16)) for offset, size in rows]


def test_damaged_unwind_tables(profile, tmp_path):
    source = plugin("first", 200)
    sections, generator, paths = unwind_sections(source), random.Random(1), []
    for index in range(600):
        content = bytearray(source.read_bytes())
        for _ in range(generator.choice([1, 2, 8, 64])):
            byte = generator.choice([0, 0x7F, 0x80, 0xFF, generator.randrange(256)])
            content[generator.choice(generator.choice(sections))] = byte
        paths.append(tmp_path / f"{index}.so")
        paths[-1].write_bytes(content)
    sites = sites_in(profile(program(PROGRAMS / "plugin_host.c"), *paths).space("host"), "first")
    held = [site for site in sites if site["live_bytes"]]
    assert sorted(site["live_bytes"] for site in held) == list(range(1001, 1601))
    assert {"cut", "whole"} <= {site["stack_end"] for site in held}


@both_unwinders
def test_a_c_program_with_a_plugin_that_unwinds(profile, unwind):
    library = program(PROGRAMS / "unwinding_plugin.cpp", name="unwinding.so")
    run = profile(program(PROGRAMS / "plugin_host.c"), library, unwind=unwind)
    assert run.stdout.count("ran its destructor") == 3
    assert {"leak", "main"} <= set(functions(site_of(run.space("host"), 1001)))


def test_a_program_gets_its_own_libraries(profile, tmp_path):
    names = ["liblzma.so.5", "libgcc_s.so.1", "libstdc++.so.6", "libunwind.so.8"]
    for name in names:
        library = program(PROGRAMS / "own_library.c", "-DSHIPPED", f"-Wl,-soname,{name}", name=name)
        shutil.copy(library, tmp_path)
    shutil.copy(program(PROGRAMS / "own_library.c", "-Wl,-rpath,$ORIGIN"), tmp_path / "main")
    assert starts_with(site_of(profile("./main", *names).space("host"), 1001), "hold", "main")


def test_an_unusable_libunwind_gives_fast_stacks_and_a_note(profile):
    library = program(PROGRAMS / "own_library.c", "-DSHIPPED", name="libunwind.so.8")
    variables = {"LD_LIBRARY_PATH": os.path.dirname(library)}
    run = profile(program(PROGRAMS / "own_library.c"), unwind="libunwind", env=variables)
    assert starts_with(site_of(run.space("host"), 1001), "hold", "main")
    (note,) = run.process["notes"]
    assert "libunwind did not load" in note
