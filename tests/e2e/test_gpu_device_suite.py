"""The suite for real devices, as far as it goes without one."""

import sys

from harness import ROOT, execute
from sim.simulator import SIM

SUITE = (sys.executable, "-S", ROOT / "tests/gpu/run.py")


def test_it_skips_with_one_line_where_there_is_no_gpu():
    result = execute(*SUITE, env={"LD_LIBRARY_PATH": SIM, "GPUSIM_DEVICES": 0})
    assert result.returncode == 0, result.stderr
    (line,) = result.stdout.splitlines()
    assert line.startswith("skipped: no NVIDIA GPU")


def test_it_passes_on_the_simulator_and_says_that_it_is_one():
    machine = {"LD_LIBRARY_PATH": SIM, "GPUSIM_CONTEXT_BYTES": "300M", "GPUSIM_OTHER_BYTES": "1G"}
    result = execute(*SUITE, "scenario", "driver", env=machine, timeout=500)
    assert result.returncode == 0, result.stdout + result.stderr
    assert "Simulated GPU" in result.stdout
    assert "passed  driver: NVML" in result.stdout
    assert result.stdout.endswith(" passed, 0 failed\n")


def test_a_framework_that_is_not_installed_is_skipped():
    result = execute(*SUITE, "library: PyTorch", env={"LD_LIBRARY_PATH": SIM, "PYTHONPATH": None})
    assert result.returncode == 0, result.stdout
    assert "skipped library: PyTorch (torch is not installed" in result.stdout
