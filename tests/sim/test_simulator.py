"""The oracle itself: its ledger equals the scenarios' arithmetic, and it catches broken rules."""

import json
import sys
import sysconfig
from pathlib import Path

import pytest
from scenarios.compare import scenario
from sim.simulator import SIM, strictly
from support.harness import BUILD, execute, program

PROGRAMS = Path(__file__).parent / "programs"
BOOKED = ["basics", "arrays", "pools", "vmm", "graphs", "contexts", "oom", "random_turns"]
RULES = [
    "broke_a_capture",
    "in_forked_child",
    "in_host_callback",
    "context_without_permit",
    "after_shutdown",
]


@pytest.mark.parametrize("name", BOOKED)
def test_ledger_equals_the_scenarios_own_book(tmp_path, name):
    run = strictly(tmp_path, *scenario(name), profiled=False)
    assert run.ledger["spaces"] == run.book["spaces"] != {}
    assert run.book["probe"].items() <= run.ledger["probe"].items()
    assert run.ledger["unsupported"] == []


@pytest.mark.parametrize("action", [*RULES, "relaxed_query"])
def test_forbidden_calls_are_recorded(tmp_path, action):
    machine = {"LD_LIBRARY_PATH": SIM, "GPUSIM_LEDGER": tmp_path, "GPUSIM_CONTEXT_PERMITS": 1}
    result = execute(sys.executable, PROGRAMS / "break_rules.py", action, env=machine)
    ledgers = [json.loads(path.read_text()) for path in tmp_path.glob("*.json")]
    assert ledgers, result.stderr
    broken = [call["rule"] for ledger in ledgers for call in ledger["forbidden"]]
    assert broken == ([action] if action in RULES else [])


def test_a_bad_variable_is_named():
    machine = {"LD_LIBRARY_PATH": SIM, "GPUSIM_CAPACITY": "lots"}
    result = execute(BUILD / "examples/leak_and_oom", env=machine)
    assert result.returncode == 2
    assert "GPUSIM_CAPACITY=lots" in result.stderr


def test_nvml_has_the_layouts_of_nvidias_header():
    header = next(Path(sysconfig.get_path("purelib")).glob("nvidia/*/include/nvml.h"), None)
    if not header:
        pytest.skip("the wheel nvidia-nvml-dev is not installed")
    flags = ("-isystem", str(header.parent), str(SIM / "libnvidia-ml.so.1"))
    machine = {"GPUSIM_CAPACITY": 1000, "GPUSIM_OTHER_BYTES": 30, "GPUSIM_RESERVED_BYTES": 4}
    result = execute(
        program(PROGRAMS / "ask_nvml.c", *flags), env={"LD_LIBRARY_PATH": SIM, **machine}
    )
    assert result.stdout == "1004 970 34, 1004 4 970 30, 1 30\n"


def test_the_comparison_notices_one_byte(tmp_path):
    run = strictly(tmp_path, *scenario("basics"))
    site = run.ledger["spaces"]["device:0"]["sites"]["leak_a_buffer"]
    site["bytes_at_peak"] += 1
    assert list(run.differences()) == ["device:0/sites/leak_a_buffer/bytes_at_peak"]
