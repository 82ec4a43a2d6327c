"""The oracle itself: its ledger equals the scenarios' arithmetic, and it catches broken rules."""

import json
import sys

import pytest
from harness import BUILD, PROGRAMS, execute
from scenarios.compare import scenario
from sim.simulator import SIM, strictly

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
    result = execute(sys.executable, PROGRAMS / "gpu/break_rules.py", action, env=machine)
    ledgers = [json.loads(path.read_text()) for path in tmp_path.glob("*.json")]
    assert ledgers, result.stderr
    broken = [call["rule"] for ledger in ledgers for call in ledger["forbidden"]]
    assert broken == ([action] if action in RULES else [])


def test_a_bad_variable_is_named():
    machine = {"LD_LIBRARY_PATH": SIM, "GPUSIM_CAPACITY": "lots"}
    result = execute(BUILD / "examples/leak_and_oom", env=machine)
    assert result.returncode == 2
    assert "GPUSIM_CAPACITY=lots" in result.stderr
