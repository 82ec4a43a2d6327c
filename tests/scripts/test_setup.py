"""scripts/setup, with stand-ins for apt that install nothing."""

import os

import pytest
from support.harness import ROOT, execute

# It fails once for each line of the file named after its verb, with that line as its message.
APT_GET = """
cd "$(dirname "$0")"
echo "$1" >>calls
[ -s "$1" ] || exit 0
head -n 1 "$1" >&2
sed -i 1d "$1"
exit 100
"""
LISTS_LOCKED = "E: Could not get lock /var/lib/apt/lists/lock. It is held by process 7 (apt-get)\n"
DPKG_LOCKED = "E: Could not get lock /var/lib/dpkg/lock-frontend. It is held by process 7 (dpkg)\n"


@pytest.fixture
def set_up(tmp_path):
    """Runs it where no package is installed. Gives the result, and the verbs that apt-get got."""

    def run(**failures):
        tools = {"apt-get": APT_GET, "dpkg-query": "", "sleep": "", "sudo": 'exec "$@"'}
        for name, script in tools.items():
            (tmp_path / name).write_text(f"#!/bin/sh\n{script}")
            (tmp_path / name).chmod(0o755)
        for verb, messages in failures.items():
            (tmp_path / verb).write_text(messages)
        result = execute(ROOT / "scripts/setup", env={"PATH": f"{tmp_path}:{os.environ['PATH']}"})
        return result, (tmp_path / "calls").read_text().split()

    return run


def test_it_waits_for_both_of_apts_locks(set_up):
    result, calls = set_up(update=LISTS_LOCKED * 2, install=DPKG_LOCKED * 3)
    assert (result.returncode, calls) == (0, ["update"] * 3 + ["install"] * 4)
    assert result.stderr.count("waiting") == 2


def test_it_gives_up_on_a_lock_that_stays(set_up):
    result, calls = set_up(install=DPKG_LOCKED * 1000)
    assert (result.returncode, calls.count("install")) == (100, 120)
    assert result.stderr.endswith(DPKG_LOCKED)


def test_other_failures_are_not_retried_and_only_that_of_install_counts(set_up):
    result, calls = set_up(update="E: Failed to fetch\n", install="E: Unable to locate package\n")
    assert (result.returncode, calls) == (100, ["update", "install"])
    assert "Failed to fetch" in result.stderr and "Unable to locate" in result.stderr
