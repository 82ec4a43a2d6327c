"""The library's exports, and programs that were written against the release's APIs."""

import re
import sys
from pathlib import Path

import pytest
from release.surface import RELEASE, client, exports, pinned
from sim.simulator import simulate
from support.harness import ROOT, execute, find_space, program

HEADERS = pytest.mark.parametrize(
    "include", [RELEASE / "include", ROOT / "include"], ids=["released header", "current header"]
)
PYTHON = {"PYTHONPATH": ROOT / "python", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": 1}


def test_the_exports_are_exactly_those_listed():
    listed, found = set(Path(__file__).with_name("exports.txt").read_text().split()), set(exports())
    assert {"added": found - listed, "lost": listed - found} == {"added": set(), "lost": set()}


def test_the_released_entry_points_are_exported():
    assert pinned("exports") - set(exports()) == set()


@HEADERS
def test_structs_and_constants_keep_their_layout(include):
    assert execute(program(RELEASE / "programs/layout.c", "-iquote", include)).returncode == 0


@HEADERS
def test_a_c_program(tmp_path, include):
    command = client("client.c", include), tmp_path / "hunt.gmts"
    assert simulate(tmp_path, *command, profiled=False).stdout == "not profiled\n"

    run = simulate(tmp_path, *command)
    paths = {scope["path"] for scope in run.process["scopes"]}
    assert paths == {"outer", "outer/logged", "outer/logged/step"}
    assert "half way" in run.stderr and "leaving the block" in run.stderr
    categories = {"parameter": 200, "activation": 400, "gradient": 800, "optimizer": 1600}
    assert categories.items() <= find_space(run.process, "pool", 0)["categories"].items()
    assert {
        "malloc hooks: active",
        "mmap hooks: active",
        "cuda hooks: active",
        "nvml: active",
        "nvtx: unused",
        "python stacks: unused",
        "validation: off",
        "open scopes: 0",
        "pool: arena",
        f"run directory: {run.directory}",
        "GPUMEMTRACE_HOST: auto",
    } <= set(run.stdout.splitlines())


@HEADERS
def test_a_cpp_program(profile, include):
    run = profile(program(RELEASE / "programs/client.cpp", "-std=c++11", "-iquote", include))
    assert run.stdout == "0 4321\n"
    assert run.process["scopes"][-1]["path"] == "outer/logged/quiet/loud"
    assert re.findall(r"leaving the (\w+)", run.stderr) == ["object", "block"]


def test_a_python_script(tmp_path):
    command = sys.executable, RELEASE / "programs/client.py"
    assert simulate(tmp_path, *command, env=PYTHON, profiled=False).stdout == "not profiled\n"
    run = simulate(tmp_path, *command, env=PYTHON, host="off")
    assert run.stdout == "profiled\n"
    labels = {scope["label"] for scope in run.process["scopes"]}
    assert labels == {"function", "generator", "coroutine", "step"}


def test_the_pytest_marker(tmp_path):
    tests = tmp_path / "test_budgets.py"
    tests.write_text((RELEASE / "programs/budgets.py").read_text())
    options = "-p", "gpumemtrace.pytest_plugin", "--strict-markers", "-rpf"
    command = sys.executable, "-m", "pytest", *options, tests
    run = simulate(tmp_path, *command, env=PYTHON, host="off", status=1)
    assert sorted(re.findall(r"^(PASSED|FAILED) \S+::(\w+)", run.stdout, re.MULTILINE)) == [
        ("FAILED", "test_over_a_decimal_size"),
        ("PASSED", "test_within_a_binary_size"),
        ("PASSED", "test_within_a_number"),
    ]
    assert 'gpumemtrace = "gpumemtrace.pytest_plugin"' in (ROOT / "pyproject.toml").read_text()
