"""Fixtures for every test, and the closing line."""

import itertools
import os

import pytest
from support.harness import Run, execute, preloaded
from support.skips import ExpectedSkips


@pytest.fixture
def profile(tmp_path):
    """profile(program, "argument", host="off", env={...}) runs under the preload and gives a Run.

    The exit report is off unless report="stderr" is given. Any exit status but `status` fails the
    test; None accepts all.
    """
    numbers = itertools.count()

    def run(*command, env=None, status=0, input=None, timeout=120, **settings):
        directory = tmp_path / f"run{next(numbers)}"
        variables = preloaded(directory, env, **settings)
        result = execute(*command, env=variables, cwd=tmp_path, input=input or "", timeout=timeout)
        assert status in (None, result.returncode), result.stdout + result.stderr
        return Run(result.returncode, result.stdout, result.stderr, directory)

    return run


def pytest_configure(config):
    if path := os.environ.get("EXPECTED_SKIPS"):
        config.pluginmanager.register(ExpectedSkips(path))


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter is None:
        return
    passed, failed, errors, skipped = (
        len(reporter.stats.get(outcome, [])) for outcome in ("passed", "failed", "error", "skipped")
    )
    if skipped:
        reporter.write_line(f"{skipped} skipped, for the reasons above")
    reporter.write_line(f"{passed} passed, {failed + errors} failed")
