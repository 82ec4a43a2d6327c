"""Pools that report through the API, on the simulator."""

import re
import sys
from pathlib import Path

import pytest
from scenarios.compare import shares
from sim.simulator import SIM, simulate
from support.answers import check_answer, planted_line
from support.harness import MIB, ROOT, cuda_headers, execute, program, text_report
from support.snapshots import live_sizes, read_snapshot

PROGRAMS = Path(__file__).parent / "programs"
EXAMPLE = ROOT / "examples" / "pool.c"


@pytest.fixture
def run_c(tmp_path):
    def run(source, *arguments, **options):
        built = program(source, "-O0", f"-isystem{cuda_headers()}", SIM / "libcudart.so.13")
        return simulate(tmp_path, built, *arguments, gpu={"capacity": "1G"}, **options)

    return run


def held_shares(moment):
    return {owner: size for owner, size in shares(moment).items() if size}


def test_the_example_is_told_why_it_ran_out(run_c):
    assert run_c(EXAMPLE, profiled=False, status=1).stdout == "no room for frame 4\n"
    run = run_c(EXAMPLE, status=1, report="stderr")
    check_answer(run, EXAMPLE, "fragmentation")
    (oom,) = run.process["ooms"]
    assert (oom["reserved_bytes"], oom["largest_gap_bytes"]) == (4 * 64 * MIB, 62 * MIB)
    (survivor,) = oom["survivors"]
    assert [survivor[key] for key in ("blocks", "bytes", "idle_bytes")] == [4, 8 * MIB, 248 * MIB]
    assert held_shares(oom) == {"frames blocks": 8 * MIB, "frames cache, unused": 248 * MIB}
    assert live_sizes(read_snapshot(run.directory)) == [(64 * MIB, [2 * MIB])] * 4

    page = (ROOT / "docs" / "pools.md").read_text()
    (code,) = re.findall(r"```c\n(.*?)```", page, re.DOTALL)
    assert code in EXAMPLE.read_text()
    (said,) = re.findall(r"```\n(Out of memory.*?)```", page, re.DOTALL)
    assert said in run.stderr


@pytest.mark.parametrize("depth", [0, 128])
def test_each_byte_of_a_mixed_site_has_one_owner(run_c, depth):
    run = run_c(PROGRAMS / "arenas.c", "mixed", depth=depth)
    (device,) = run.process["devices"]
    expected = {
        "program" if depth else "program or libraries": 100 * MIB,
        "a blocks": 30 * MIB,
        "a cache, unused": 170 * MIB,
        "b blocks": 70 * MIB,
        "b cache, unused": 330 * MIB,
    }
    assert held_shares(device) == held_shares(device["at_end"]) == expected
    assert run.space("pool", pool="inner")["reserved_bytes"] is None


def test_a_pool_has_no_more_cache_than_it_says(run_c):
    run = run_c(PROGRAMS / "arenas.c", "partial", status=1)
    assert held_shares(run.process["ooms"][0]) == {
        "program": (800 - 50 - 3) * MIB,
        "scratch blocks": 10 * MIB,
        "scratch cache, unused": 40 * MIB,
        "silent blocks": 3 * MIB,
    }
    assert run.space("pool", pool="scratch")["reserved_peak_bytes"] == 50 * MIB
    assert [finding["kind"] for finding in run.report["findings"]] == ["too_large"]


def test_an_idle_pool_is_blamed_for_the_refusal_of_another_call(run_c):
    run = run_c(PROGRAMS / "arenas.c", "idle", status=1)
    (finding,) = run.report["findings"]
    assert (finding["kind"], finding["bytes"]) == ("fragmentation", 790 * MIB)
    assert "a pool keeps memory that it does not use" in finding["text"]
    assert planted_line(PROGRAMS / "arenas.c") in finding["text"]


def test_a_pool_with_no_addresses_says_what_it_reserved(run_c):
    run = run_c(PROGRAMS / "arenas.c", "bounded", status=1)
    pool = run.space("pool", pool="slots")
    assert (pool["reserved_peak_bytes"], pool["reserved_bytes"]) == (100 * MIB, 40 * MIB)
    (finding,) = run.report["findings"]
    assert finding["kind"] == "too_large"
    assert finding["text"].startswith("Out of memory in the pool slots")
    assert "Reserved: 100.0 MiB at most; 40.0 MiB at exit" in text_report(run.directory)
    assert read_snapshot(run.directory, warning="snapshot is empty")["segments"] == []


def test_a_snapshot_has_the_blocks_that_are_older_than_the_log(run_c):
    run = run_c(PROGRAMS / "arenas.c", "busy")
    assert live_sizes(read_snapshot(run.directory)) == [(64 * MIB, [MIB])]
    at_peak = read_snapshot(run.directory, "--at", "peak")
    assert live_sizes(at_peak) == [(64 * MIB, [MIB, 2 * MIB, 32 * MIB])]
    assert at_peak["device_traces"][0][-1]["size"] == 32 * MIB


def test_bad_arguments_are_refused(run_c):
    assert run_c(PROGRAMS / "arenas.c", "refusals", host="off").process["spaces"] == []


PYTHON_POOL = """
import gpumemtrace, simulated
MIB = 1 << 20
segment = simulated.allocate(100 * MIB).value
gpumemtrace.track_reserved("k\\udcffv", 100 * MIB, 0)
def admit(number):
    gpumemtrace.track_allocation("k\\udcffv", segment + number * MIB, MIB, 0, "activation")
for number in range(3):
    admit(number)
gpumemtrace.track_deallocation("k\\udcffv", segment)
gpumemtrace.track_out_of_memory("k\\udcffv", 1 << 70, 0)
for arguments in [("", 1, 1), ("a", -1, 1), ("a", 1, -1), ("a", 1, 1, 64), ("a", 1, 1, 0, "x")]:
    try:
        gpumemtrace.track_allocation(*arguments)
    except ValueError:
        continue
    raise AssertionError(arguments)
"""


def test_a_pool_in_python(tmp_path):
    (script := tmp_path / "pages.py").write_text(PYTHON_POOL)
    env = {"PYTHONPATH": f"{ROOT / 'python'}:{ROOT / 'tests/python/programs'}"}
    assert execute(sys.executable, script, env={**env, "LD_LIBRARY_PATH": SIM}).returncode == 0
    run = simulate(tmp_path, sys.executable, script, env=env, host="off")
    pool = run.space("pool")
    assert (pool["peak_bytes"], pool["live_bytes"]) == (3 * MIB, 2 * MIB)
    assert pool["categories"]["activation"] == 3 * MIB
    assert [oom["reserved_bytes"] for oom in run.process["ooms"]] == [100 * MIB]
    assert "3 blocks  admit (pages.py:7) < <module> (pages.py:9)\n" in text_report(run.directory)
    frames = read_snapshot(run.directory)["segments"][0]["blocks"][1]["frames"]
    assert frames[0] == {"name": "admit", "filename": str(script), "line": 7}
