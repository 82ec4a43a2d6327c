"""The suite for real devices, rehearsed on the simulator from a copy of its folder."""

import collections
import io
import json
import os
import random
import re
import shutil
import sys
import tarfile
from dataclasses import dataclass
from pathlib import Path

import pytest
from gpu.archive import write_archive
from sim.simulator import SIM
from support.harness import BUILD, LIBRARY, MIB, TESTS, execute, program
from support.life import require_namespaces

PROGRAMS = Path(__file__).parent / "programs"
SUITE = BUILD / "device-suite"
pytestmark = pytest.mark.skipif(not SUITE.exists(), reason="needs scripts/setup dist")


@dataclass
class Rehearsal:
    status: int
    stdout: str
    records: Path

    @property
    def outcomes(self):
        lines = re.findall(r"^(passed|skipped|FAILED) +([^(\n]*\w)", self.stdout, re.MULTILINE)
        return {name: outcome for outcome, name in lines}

    def figures(self, name):
        return json.loads((self.records / name).read_text())


def rehearse(folder, *arguments, library=None, **env):
    moved = shutil.copytree(SUITE, folder / "moved here")
    if library:
        shutil.copy(library, moved / "build")
    machine = {"LD_LIBRARY_PATH": SIM, "GPUSIM_PROFILE": "realistic", "CUDA_VISIBLE_DEVICES": None}
    env = {**machine, "PYTHON": sys.executable, **env}
    result = execute(moved / "run", *arguments, env=env, cwd=folder, timeout=500)
    assert result.stderr == ""
    assert execute("tar", "-xzf", "device-records.tar.gz", cwd=folder).returncode == 0
    return Rehearsal(result.returncode, result.stdout, folder / "device-records")


def broken_profiler():
    return program(TESTS / "verify/programs/broken_profiler.c", name=LIBRARY.name)


def ledgers_in(folder):
    return [json.loads(path.read_text()) for path in folder.glob("[0-9]*.json")]


def test_it_says_so_where_there_is_no_gpu(tmp_path):
    run = rehearse(tmp_path, GPUSIM_DEVICES=0)
    assert (run.status, run.outcomes) == (0, {"device": "skipped"})
    assert run.stdout.splitlines()[-1].startswith("skipped: no NVIDIA GPU")


def test_the_checks_pass_with_next_to_no_managed_memory(tmp_path):
    run = rehearse(tmp_path, "doctor", "scenario", "driver", "nvcc", GPUSIM_LEDGER=tmp_path)
    assert run.status == 0, run.stdout
    assert "passed  device (Simulated GPU)" in run.stdout
    passed = [name for name, outcome in run.outcomes.items() if outcome == "passed"]
    assert {name for name in run.outcomes if not name.startswith("nvcc")} <= set(passed)
    assert run.stdout.endswith(f"\n{len(passed)} passed, 0 failed\n")

    ledgers = ledgers_in(tmp_path)
    assert [call for ledger in ledgers for call in ledger["forbidden"]] == []
    managed = [ledger["spaces"].get("managed", {}).get("total_bytes") for ledger in ledgers]
    without, beside = filter(None, managed)
    assert without == beside < 2 * MIB

    for name in "plain/stdout", "plain/stderr", "profiled/stderr", "profiled/run/report.txt":
        assert (run.records / "scenario-vmm" / name).exists()
    command = tmp_path / "moved here/build/gpumemtrace"
    assert "statically linked" in execute(command, "doctor", command).stdout
    assert (
        "hold_retained"
        in execute(command, "report", run.records / "scenario-vmm/profiled/run").stdout
    )


@pytest.mark.parametrize("breakage", ["start-up", "crash", "nothing recorded"])
def test_a_profiler_that_breaks_the_program_fails(tmp_path, breakage):
    names = ["doctor --verify", "scenario: vmm", "driver: NVML", "record: calls of a scenario"]
    run = rehearse(tmp_path, *names, library=broken_profiler(), BREAKAGE=breakage)
    assert run.outcomes == {"device": "passed", **dict.fromkeys(names, "FAILED")}
    assert run.status == 1


@pytest.mark.parametrize(
    "env",
    [
        {"GPUSIM_MPS_LIMIT": "8G"},
        {"GPUSIM_NVML": "works"},
        {"GPUSIM_NVML": "host-pids"},
        {"GPUSIM_NVML": "mig"},
        {"GPUSIM_GRANULARITY": 1},
    ],
    ids=str,
)
def test_the_drivers_figures_are_checked_on_other_machines_too(tmp_path, env):
    run = rehearse(tmp_path, "driver", **env)
    assert list(run.outcomes.values()) == ["passed"] * 6, run.stdout


@pytest.mark.parametrize(
    ("name", "env"),
    [
        ("driver: NVML", {"GPUSIM_HIDDEN_BYTES": "100M"}),
        ("driver: rounding", {"GPUSIM_GRANULARITY": "8M"}),
    ],
    ids=str,
)
def test_memory_that_is_left_unexplained_fails(tmp_path, name, env):
    run = rehearse(tmp_path, name, **env)
    assert (run.status, run.outcomes) == (1, {"device": "passed", name: "FAILED"})
    assert "expected about" in run.stdout


def test_what_fails_without_the_profiler_is_skipped_with_its_reason(tmp_path):
    run = rehearse(tmp_path, "driver: NVML", "driver: cuMemGetInfo", GPUSIM_NVML="broken")
    assert run.outcomes == {
        "device": "passed",
        "driver: cuMemGetInfo": "passed",
        "driver: NVML": "skipped",
    }
    assert "nvmlInit_v2 gives error" in run.stdout


def test_a_suite_for_a_newer_glibc_fails(tmp_path):
    scenarios = shutil.copytree(SUITE, tmp_path / "moved") / "build/scenarios/driver"
    scenarios.write_bytes(scenarios.read_bytes().replace(b"GLIBC_2.2.5", b"GLIBC_9.9.9"))
    env = {"LD_LIBRARY_PATH": SIM, "CUDA_VISIBLE_DEVICES": None, "PYTHON": sys.executable}
    result = execute(tmp_path / "moved/run", "scenario: vmm", env=env, cwd=tmp_path)
    assert result.returncode == 1
    assert "FAILED  scenario: vmm (the suite was built for a newer glibc" in result.stdout


def test_a_hang_fails_and_so_does_what_it_kept_from_running(tmp_path):
    hang = {"library": broken_profiler(), "BREAKAGE": "hang", "HUNG_PIDS": tmp_path / "pids"}
    run = rehearse(tmp_path, "--seconds", 8, "scenario: vmm", "driver: NVML", **hang)
    assert run.status == 1
    summary = (run.records / "summary.txt").read_text()
    assert "FAILED  scenario: vmm (the profiled run was stopped" in summary
    assert "FAILED  driver: NVML (not reached)" in summary
    with pytest.raises(ProcessLookupError):
        os.kill(int((tmp_path / "pids").read_text()), 0)


def test_the_log_has_every_call_that_the_simulator_counted(tmp_path):
    run = rehearse(tmp_path, "record: calls of a scenario", GPUSIM_LEDGER=tmp_path)
    assert run.status == 0, run.stdout
    (capture,) = run.records.glob("*/profiled/run/*.gmt")
    counted = json.loads((tmp_path / f"{capture.name.split('.')[-3]}.json").read_text())["calls"]
    calls = run.figures("record-calls-of-a-scenario/calls.json")
    logged = collections.Counter()
    for functions in calls.values():
        logged.update({name: sum(each["results"].values()) for name, each in functions.items()})
    hooks = (SUITE / "build/layer/hooks.txt").read_text().split()
    polls = ["cuMemGetInfo_v2", "cuMemPoolGetAttribute", "nvmlDeviceGetMemoryInfo_v2"]
    assert set(polls) <= calls["profiler's own"].keys()
    for name in *hooks, *polls:
        assert logged[name] == counted.get(name, 0), name
    assert calls["hooked"]["cuMemAlloc_v2"]["results"]["2"] == 1
    # The simulator sleeps that long in each list, so this bound cannot be missed by chance.
    lists = calls["profiler's own"]["nvmlDeviceGetComputeRunningProcesses_v2"]
    assert lists["median_ns"] >= 4_500_000


def test_the_layer_logs_functions_that_only_a_look_up_gives(tmp_path):
    driver = program(PROGRAMS / "private_driver.c", name="private_driver.so")
    (tmp_path / "libcuda.beneath").symlink_to(driver)
    script = f"""
from ctypes import *
driver, found = CDLL("{SUITE}/build/layer/libcuda.so.1"), c_void_p()
driver.cuGetProcAddress_v2(b"cuLaunchKernel", byref(found), 4000, c_long(0), None)
print(CFUNCTYPE(c_int, *[c_long] * 11)(found.value)(*range(1, 12)))
"""
    env = {"LD_LIBRARY_PATH": tmp_path, "LAYER_LOG": tmp_path / "log"}
    weight = str(sum(number * number for number in range(1, 12)))
    assert execute(sys.executable, "-c", script, env=env).stdout.strip() == weight
    last_call = (tmp_path / "log").read_text().splitlines()[-1].split("\t")
    assert last_call[3:] == ["program", "cuLaunchKernel", weight, "0x1", "0x2"]


def test_the_records_show_what_was_planted(tmp_path):
    names = ["record: machine", "record: query times", "record: sizes", "record: pinned mappings"]
    run = rehearse(tmp_path, *names, GPUSIM_BUSY=1, GPUSIM_KERNEL_BYTES="6M")
    assert run.outcomes == dict.fromkeys(["device", *names], "passed"), run.stdout

    times = run.figures("record-query-times/figures.json")["times"]
    layered = re.findall(r"nvml\w+", (BUILD / "layer/libnvidia-ml/names.inc").read_text())
    offered = execute("nm", "-D", SIM / "libnvidia-ml.so.1").stdout.split()
    assert {"cuMemGetInfo_v2", "nvmlInit_v2", *set(layered) & set(offered)} <= times.keys()
    for name, states in times.items():
        assert list(states) == ["idle", "long_kernel", "blocked_free"]
        assert {each["result"] for samples in states.values() for each in samples} == {0}, name
        assert states["long_kernel"][0]["in_state"]

    sizes = run.figures("record-sizes/figures.json")
    rises = {block["bytes"]: block["rises"] for block in sizes["blocks"]}
    assert rises[1] == [2 * MIB] * 4
    assert rises[2 * MIB + 1] == [4 * MIB, 8 * MIB, 12 * MIB, 16 * MIB]
    assert all(array["rises"][0] >= array["bytes"] for array in sizes["arrays"])
    assert sizes["large_stack"]["finished"] - sizes["large_stack"]["loaded"] == 6 * MIB

    pinned = run.figures("record-pinned-mappings/figures.json")
    ranges = re.findall(r"^(\w+)-(\w+) ", "\n".join(pinned["held"]["smaps"]), re.MULTILINE)
    assert any(int(low, 16) <= int(pinned["address"], 16) < int(high, 16) for low, high in ranges)


def test_nvml_is_recorded_from_inside_a_pid_namespace(tmp_path):
    require_namespaces()
    run = rehearse(tmp_path, "record: pid namespace")
    assert run.outcomes["record: pid namespace"] == "passed", run.stdout
    inside = run.figures("record-pid-namespace/figures.json")["inside"]
    assert inside["processes"] == [[1, 414 * MIB + inside["allocated_bytes"]]]


def test_memory_that_cublas_takes_unseen_is_recorded(tmp_path):
    cublas = program(PROGRAMS / "cublas.c", name="libcublas.so.13")
    # The simulator adds this when the client waits for its product.
    machine = {"LD_LIBRARY_PATH": f"{SIM}:{cublas.parent}", "GPUSIM_HIDDEN_GROWTH": "20M"}
    run = rehearse(tmp_path, "library: cuBLAS", "record: private tables", **machine)
    assert set(run.outcomes.values()) == {"passed"}, run.stdout
    figures = run.figures("record-private-tables-of-cuBLAS/figures.json")
    assert (figures["seen_bytes"]["libcublas"], figures["unseen_bytes"]) == (8 * MIB, 20 * MIB)
    assert figures["tables_asked_for"] == 1


def test_the_archive_keeps_its_bound_and_names_what_it_left_out(tmp_path):
    noise = random.Random(1).randbytes
    files = {"a.gmt": noise(30_000), "b.gmt": noise(80_000), "log": noise(50_000), "empty": b""}
    files["zeros.gmt"] = bytes(3 * MIB + 1)
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    output = io.BytesIO()
    assert write_archive(tmp_path, output, 120_000, float("inf")) == [tmp_path / "b.gmt"]
    assert output.tell() <= 120_000
    output.seek(0)
    with tarfile.open(fileobj=output) as archive:
        kept = {Path(member.name).name: archive.extractfile(member).read() for member in archive}
    del files["b.gmt"]
    assert kept == {**files, "left-out.txt": b"80000\tb.gmt\n"}


@pytest.mark.parametrize(
    "arguments", [["no such check"], ["--seconds", "481"], ["-o", "/no/where"]]
)
def test_bad_usage(tmp_path, arguments):
    result = execute(SUITE / "run", *arguments, cwd=tmp_path)
    assert (result.returncode, result.stdout) == (2, "")
    assert "error: " in result.stderr
