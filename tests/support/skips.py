"""Fails every skip that is not in the list that EXPECTED_SKIPS names, as CI does."""

from fnmatch import fnmatchcase
from pathlib import Path

import pytest


class ExpectedSkips:
    """A pytest plugin. Each line of its list is `PATTERN OF TEST IDS | THE SKIP'S REASON`."""

    def __init__(self, path):
        self.path = path
        lines = (line.strip() for line in Path(path).read_text().splitlines())
        rows = [line.split(" | ") for line in lines if line and not line.startswith("#")]
        if any(len(row) != 2 for row in rows):
            raise pytest.UsageError(f"each line of {path} must read: TEST | REASON")
        self.expected = [(pattern.strip(), reason.strip()) for pattern, reason in rows]

    def judge(self, report):
        if not report.skipped:
            return report
        if hasattr(report, "wasxfail"):
            reason = vars(report).pop("wasxfail")
        else:
            reason = report.longrepr[2].removeprefix("Skipped: ")
        if not any(
            fnmatchcase(report.nodeid, test) and reason == why for test, why in self.expected
        ):
            report.outcome = "failed"
            report.longrepr = f"{self.path} does not expect this skip: {reason}"
        return report

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self):
        return self.judge((yield))

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_make_collect_report(self):
        return self.judge((yield))
