"""Tools that a machine may lack. A test that cannot do without one is then skipped."""

import importlib
import shutil

import pytest
from support.harness import ROOT, execute


def nvcc():
    found = execute(ROOT / "scripts/find-nvcc").stdout.strip()
    return found or pytest.skip("nvcc is not installed; scripts/setup nvcc installs it")


def skip_without(name):
    pytest.skip(f"{name} is not installed; scripts/setup readers installs it")


def reader(*names):
    """The first of some programs that is installed."""
    return next(filter(None, map(shutil.which, names)), None) or skip_without(names[0])


def reader_module(name):
    try:
        return importlib.import_module(name)
    except ImportError:
        return skip_without(name)


def fixed_layout():
    """A command's prefix. Older sanitizers cannot cope with newer kernels' random addresses."""
    return ["setarch", "-R"] if execute("setarch", "-R", "true").returncode == 0 else []
