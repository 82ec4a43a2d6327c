"""gpumemtrace doctor --verify, on simulated machines that are sound, awkward and faulty."""

import json
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from sim.simulator import SIM
from support.harness import BUILD, COMMAND, LIBRARY, MIB, ROOT, environment, execute, program

PROGRAMS = Path(__file__).parent / "programs"
ROUTES = ["dlsym", "linked", "look-up", "cudart dlsym", "cudart"]
CLAIMS = ["ledger", "peak", "pool cache", "memory in use", "this process, with its context"]
OWN = CLAIMS[-1]


@pytest.fixture
def machine(tmp_path):
    """The variables of a simulated machine. No test may leave a file in its folders."""
    place = tmp_path / "100%p of it"
    place.mkdir()
    yield {
        "LD_LIBRARY_PATH": SIM,
        "GPUSIM_PROFILE": "realistic",
        "CUDA_VISIBLE_DEVICES": None,
        "TMPDIR": place,
        "HOME": place,
    }
    assert list(place.iterdir()) == []


def verify(machine, status, command=COMMAND, **env):
    """{(route, claim): verdict}, and the whole result."""
    result = execute(command, "doctor", "--verify", env={**machine, **env}, cwd=machine["HOME"])
    assert result.returncode == status, result.stdout + result.stderr
    verdicts = {
        (line[9:21].strip(), line[22:].partition(":")[0]): line[:8].strip()
        for line in result.stdout.splitlines()[:-1]
        if not line.startswith("note") and line[9:21].strip() != "device"
    }
    return verdicts, result


def all_ok_but(verdict=None, *claims):
    return {(r, claim): verdict if claim in claims else "ok" for r in ROUTES for claim in CLAIMS}


@pytest.fixture
def broken(tmp_path):
    """The command, beside a library that breaks programs."""
    shutil.copy(BUILD / "gpumemtrace-verify", tmp_path)
    shutil.copy(program(PROGRAMS / "broken_profiler.c", name=LIBRARY.name), tmp_path)
    return shutil.copy(COMMAND, tmp_path)


def test_every_claim_holds_by_every_route_in_little_memory(machine, tmp_path):
    verdicts, result = verify(machine, 0, GPUSIM_LEDGER=tmp_path)
    assert verdicts == all_ok_but()
    assert "GPU 0, Simulated GPU" in result.stdout
    assert result.stdout.endswith("\n25 ok, 0 unknown, 0 mismatched\n")
    ledgers = [json.loads(path.read_text()) for path in tmp_path.glob("*.json")]
    assert len(ledgers) == len(ROUTES)
    for ledger in ledgers:
        assert ledger["forbidden"] == []
        assert "cuMemAllocManaged" not in ledger["calls"]
        usage = ledger["devices"][0]["usage_at_peak"]
        assert sum(usage.values()) - usage["other_processes"] < 1024 * MIB
        assert f"peak: {usage['blocks'] / MIB:.1f} MiB" in result.stdout


def test_the_manual_shows_what_it_prints(machine):
    manual = (ROOT / "docs/device-checks.md").read_text()
    sample = manual.partition("$ gpumemtrace doctor --verify\n")[2].partition("```")[0]
    start, end = sample.split("...\n")
    printed = verify(machine, 0)[1].stdout
    assert printed.startswith(start)
    assert printed.endswith(end)


@pytest.mark.parametrize(
    ("env", "unknown"),
    [
        ({"GPUSIM_NVML": "works"}, []),
        ({"GPUSIM_MPS_LIMIT": "2G"}, []),
        ({"GPUSIM_NVML": "broken"}, [OWN]),
        ({"GPUSIM_NVML": "no-processes"}, [OWN]),
        ({"GPUSIM_NVML": "host-pids"}, []),
        ({"GPUSIM_NVML": "zero-bytes"}, [OWN]),
        ({"GPUSIM_NVML": "mig"}, []),
        ({"GPUSIM_NVML": "broken", "GPUSIM_MPS_LIMIT": "2G"}, [OWN]),
    ],
    ids=str,
)
def test_what_cannot_be_known_is_no_mismatch(machine, env, unknown):
    assert verify(machine, 0, **env)[0] == all_ok_but("unknown", *unknown)


def test_the_users_settings_and_preload_change_nothing(machine):
    settings = {"DEPTH": 0, "OUTPUT": machine["HOME"] / "run", "POLL": "off", "RUN_ID": "theirs"}
    env = {f"GPUMEMTRACE_{name}": value for name, value in settings.items()}
    assert verify(machine, 0, **env)[0] == all_ok_but()

    static = BUILD / "device-suite/build/gpumemtrace"
    if static.exists():
        assert verify(machine, 0, static, LD_PRELOAD=LIBRARY, **env)[0] == all_ok_but()


def test_a_neighbour_that_keeps_growing_is_no_mismatch(machine):
    meddler = {"LD_PRELOAD": program(PROGRAMS / "meddler.c", name="meddler.so")}
    verdicts, result = verify(machine, 0, GPUSIM_OTHER_GROWTH="8M", MEDDLE="synchronize", **meddler)
    assert verdicts == all_ok_but("unknown", "memory in use")
    assert "another process kept changing" in result.stdout


def test_a_neighbour_that_grows_once_is_waited_out(machine, tmp_path):
    meddler = {"LD_PRELOAD": program(PROGRAMS / "meddler.c", name="meddler.so")}
    verdicts, _ = verify(machine, 0, GPUSIM_OTHER_GROWTH="1G", MEDDLE=tmp_path / "once", **meddler)
    assert (tmp_path / "once").exists()
    assert verdicts == all_ok_but()


@pytest.mark.parametrize(
    "env",
    [{}, {"GPUSIM_MPS_LIMIT": "2G"}, {"GPUSIM_NVML": "host-pids"}, {"GPUSIM_NVML": "mig"}],
    ids=str,
)
def test_memory_that_no_hook_sees_is_a_mismatch(machine, env):
    verdicts, result = verify(machine, 1, GPUSIM_HIDDEN_BYTES="100M", **env)
    assert verdicts == all_ok_but("MISMATCH", "peak", OWN)
    assert "(+100.0 MiB)" in result.stdout


def test_a_block_too_many_in_the_ledger_is_a_mismatch(machine):
    meddler = program(PROGRAMS / "meddler.c", name="meddler.so")
    verdicts, result = verify(machine, 1, LD_PRELOAD=meddler, MEDDLE="allocate")
    assert verdicts == all_ok_but("MISMATCH", "ledger")
    assert "5 device blocks, but the program counted 4" in result.stdout


@pytest.mark.parametrize(
    ("breakage", "words"),
    [("start-up", "no device"), ("crash", "Aborted"), ("nothing recorded", "no capture")],
)
def test_a_profiler_that_breaks_the_program_is_a_mismatch(machine, broken, breakage, words):
    verdicts, result = verify(machine, 1, broken, BREAKAGE=breakage)
    failure = "the program fails only under the profiler"
    assert verdicts == {(route, failure): "MISMATCH" for route in ROUTES}
    assert words in result.stdout


def assert_gone(pids):
    for pid in pids.read_text().split():
        with pytest.raises(ProcessLookupError):
            os.kill(int(pid), 0)


def test_a_hang_is_a_mismatch_and_is_ended(machine, broken, tmp_path):
    impatient = program(PROGRAMS / "impatient.c", name="impatient.so")
    env = {"BREAKAGE": "hang", "HUNG_PIDS": tmp_path / "pids", "LD_PRELOAD": impatient}
    assert "did not end within" in verify(machine, 1, broken, **env)[1].stdout
    assert_gone(tmp_path / "pids")


def test_an_interrupt_leaves_nothing_behind(machine, broken, tmp_path):
    pids = tmp_path / "pids"
    env = environment({**machine, "BREAKAGE": "hang", "HUNG_PIDS": pids})
    with subprocess.Popen([broken, "doctor", "--verify"], env=env) as command:
        while command.poll() is None and not (pids.exists() and pids.read_text()):
            time.sleep(0.01)
        command.terminate()
    assert command.returncode == -signal.SIGTERM
    assert_gone(pids)


@pytest.mark.parametrize(
    ("env", "words"),
    [
        ({"GPUSIM_DEVICES": 0}, "no device"),
        ({"GPUSIM_CAPACITY": "1500M"}, "out of memory"),
        ({"TMPDIR": "/nowhere"}, "set TMPDIR"),
    ],
    ids=str,
)
def test_without_a_usable_gpu_the_status_is_2(machine, env, words):
    _, result = verify(machine, 2, **env)
    assert result.stdout == ""
    assert words in result.stderr


def test_a_driver_that_does_not_load_gives_status_2(machine, tmp_path):
    (tmp_path / "libcuda.so.1").write_text("no library")
    assert "libcuda.so.1" in verify(machine, 2, LD_LIBRARY_PATH=tmp_path)[1].stderr


def test_the_search_passes_over_a_runtime_that_does_not_work(machine, tmp_path):
    driver, toolkit = tmp_path / "driver", tmp_path / "a toolkit/lib64"
    driver.mkdir()
    toolkit.mkdir(parents=True)
    (driver / "libcuda.so.1").symlink_to(SIM / "libcuda.so.1")
    (toolkit / "libcudart.so.12").write_text("no library")
    env = {"LD_LIBRARY_PATH": driver, "CUDA_HOME": toolkit.parent}
    verdicts, result = verify(machine, 0, **env)
    assert verdicts["cudart", "found no runtime that works here; CUDA_HOME names one"] == "unknown"
    assert f"{toolkit}/libcudart.so.12 fails without the profiler too" in result.stdout

    (toolkit / "libcudart.so.13").symlink_to(SIM / "libcudart.so.13")
    assert verify(machine, 0, **env)[0] == all_ok_but("unknown", OWN)


def test_a_missing_program_is_named(machine, broken, tmp_path):
    (tmp_path / "gpumemtrace-verify").unlink()
    assert "cannot find gpumemtrace-verify" in verify(machine, 2, broken)[1].stderr
