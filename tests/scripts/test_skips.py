"""CI fails on a skip that it did not expect, however the test came to be skipped."""

import shutil
import sys

import pytest
from support.harness import ROOT, TESTS, execute

WAYS = {
    "call": "def test_it(): pytest.skip('no tool')",
    "mark": "@pytest.mark.skipif(True, reason='no tool')\ndef test_it(): pass",
    "fixture": "@pytest.fixture\ndef tool(): pytest.skip('no tool')\ndef test_it(tool): pass",
    "module": "pytest.importorskip('no_such_module', reason='no tool')",
    "xfail": "@pytest.mark.xfail(reason='no tool')\ndef test_it(): assert False",
}


def run_tests(folder, expected, *options, ways=WAYS):
    """Runs a passing test, and one for each way to skip, under this project's conftest.py."""
    shutil.copy(TESTS / "conftest.py", folder)
    (folder / "test_fine.py").write_text("def test_it(): pass")
    for way in ways:
        (folder / f"test_{way}.py").write_text(f"import pytest\n{WAYS[way]}")
    (folder / "list").write_text(expected or "")
    env = {"PYTHONPATH": TESTS, "EXPECTED_SKIPS": None if expected is None else "list"}
    command = sys.executable, "-m", "pytest", "--continue-on-collection-errors", *options
    return execute(*command, env=env, cwd=folder)


@pytest.mark.parametrize("options", [[], ["--numprocesses=1"]], ids=["serial", "xdist"])
def test_every_way_to_skip_fails_when_it_is_not_listed(tmp_path, options):
    result = run_tests(tmp_path, "# Nothing.\n", *options)
    assert result.returncode == 1
    assert result.stdout.endswith(f"\n1 passed, {len(WAYS)} failed\n")
    assert "list does not expect this skip: no tool" in result.stdout


@pytest.mark.parametrize("expected", [None, "test_*.py* | no tool\n"], ids=["no list", "listed"])
def test_skips_pass_without_a_list_or_when_listed(tmp_path, expected):
    result = run_tests(tmp_path, expected)
    assert result.returncode == 0, result.stdout
    assert result.stdout.endswith("\n1 passed, 0 failed\n")


@pytest.mark.parametrize(
    ("line", "status"),
    [
        ("test_call.py::test_it | no tool", 0),
        ("test_call.py::test_other | no tool", 1),
        ("test_call.py::test_it | no kernel", 1),
        ("test_call.py::test_it", pytest.ExitCode.USAGE_ERROR),
    ],
)
def test_a_line_must_match_the_test_and_its_reason(tmp_path, line, status):
    assert run_tests(tmp_path, line, ways=["call"]).returncode == status


def test_ci_names_its_list_before_any_test_runs():
    script = (ROOT / ".ci/run").read_text()
    assert script.index("export EXPECTED_SKIPS=") < script.index("scripts/test")
