"""Tools that a machine may lack. A test that asks for one of these is then skipped."""

import pytest
from support.harness import ROOT, execute


def nvcc():
    found = execute(ROOT / "scripts/find-nvcc").stdout.strip()
    return found or pytest.skip("nvcc is not installed; scripts/setup nvcc installs it")
