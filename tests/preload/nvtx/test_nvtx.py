"""NVTX ranges become scopes, through NVIDIA's own headers."""

from pathlib import Path

import pytest
from support.harness import LIBRARY, cuda_headers, execute, program

PROGRAMS = Path(__file__).parent / "programs"


def ranges(*flags):
    return program(PROGRAMS / "nvtx.c", f"-isystem{cuda_headers()}", *flags)


def increases_mib(process):
    return {
        scope["path"]: scope["usage"]["host"]["peak_increase_bytes"] >> 20
        for scope in process["scopes"]
    }


def test_every_form_of_range(profile):
    run = profile(ranges(), "fork")
    parent, child = run.report["processes"]
    assert increases_mib(parent) == {
        "outer": 1,
        "outer/wide \u00e9\u20ac\U0001f600": 1,
        "outer/library:registered": 2,
        "handed over": 3,
        "(unnamed)": 0,
        "(unnamed)/(unnamed)": 0,
    }
    assert increases_mib(child) == {"library:registered": 4}
    assert run.stdout == execute(ranges()).stdout


def test_only_so_many_different_names_are_kept(profile):
    many, same = (profile(ranges(), names).process for names in ("many", "same"))
    assert {"library:name 30000", "library:(unnamed)"} <= set(increases_mib(many))
    assert any("NVTX names" in note for note in many["notes"])
    assert "library:(unnamed)" not in increases_mib(same) and not same["notes"]


def test_a_child_of_bash_inherits_the_attachment(profile):
    run = profile("bash", "-c", '"$0"; true', ranges())
    assert increases_mib(run.report["processes"][-1])["handed over"] == 3


@pytest.mark.parametrize("search_path", [None, LIBRARY.parent], ids=["hidden", "installed"])
def test_a_child_without_the_preload_is_not_profiled(profile, search_path):
    run = profile("env", "-u", "LD_PRELOAD", ranges(), env={"LD_LIBRARY_PATH": search_path})
    assert len(list(run.directory.glob("*.gmt"))) == 1
    assert (run.stdout, run.stderr) == (execute(ranges()).stdout, "")


def test_a_tool_that_the_variable_names_keeps_nvtx(profile):
    tool = program(PROGRAMS / "nvtx_tool.c", name="libtool.so")
    run = profile(ranges(), env={"NVTX_INJECTION64_PATH": tool})
    assert "the other tool is attached" in run.stdout
    assert run.process["scopes"] == []


@pytest.mark.parametrize("binding", ["lazy", "now"])
def test_a_preloaded_tool_keeps_nvtx(profile, binding):
    tool = program(PROGRAMS / "nvtx_tool.c", f"-Wl,-z,{binding}", name="libtool.so")
    binary = ranges("-DNVTX_SUPPORT_ALREADY_INJECTED_LIBRARY=1")
    run = profile(binary, env={"LD_PRELOAD": f"{LIBRARY}:{tool}"})
    assert "the other tool is attached" in run.stdout
    assert run.process["scopes"] == []
