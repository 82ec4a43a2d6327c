"""Runs each test of each Check suite."""

import re
from pathlib import Path

import pytest
from support.harness import BUILD, execute
from support.tools import fixed_layout

UNIT = Path(__file__).parent
CASES = [
    (str(source.relative_to(UNIT).with_suffix("")), name)
    for source in sorted(UNIT.rglob("test_*.c"))
    for name in re.findall(r"^START_TEST\((\w+)\)", source.read_text(), re.MULTILINE)
]


@pytest.mark.parametrize(("suite", "case"), CASES)
def test_check(suite, case):
    result = execute(
        *fixed_layout(), BUILD / "unit" / suite, env={"CK_RUN_CASE": case}, timeout=300
    )
    assert result.returncode == 0, result.stdout + result.stderr
