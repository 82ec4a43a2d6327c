"""Python frames, held against the interpreter's own account of them."""

import json
import os
import re
import shutil
from collections import Counter
from pathlib import Path

import pytest
from support.harness import execute, find_space, program, read_report, sites_in
from support.stacks import (
    FREE_THREADED_VERSIONS,
    PYTHON_VERSIONS,
    functions,
    python,
    pythons,
    site_of,
)

PROGRAMS = Path(__file__).parent / "programs"

every_version = pytest.mark.parametrize("version", PYTHON_VERSIONS + FREE_THREADED_VERSIONS)


def helper():
    return program(PROGRAMS / "python_helper.c", name="helper.so")


def is_python(frame):
    return frame["module"] is None and frame["file"] is not None


def has_headers(found):
    return os.path.exists(f"{found.include}/Python.h")


def python_frames(site):
    return [[f["function"], f["file"], f["line"]] for f in site["stack"] if is_python(f)]


def check_frames(run):
    # Imports make most of the report.
    (process,) = read_report(run.directory, "--ignore", "*importlib*")["processes"]
    sites = sites_in(find_space(process, "host"), "hold_bytes")
    # Blocks from one place share a site.
    places, found = Counter(), Counter()
    for _, size, frames in json.loads(run.stdout):
        places[json.dumps(frames)] += size
    for site in sites:
        frames = python_frames(site)
        assert json.dumps(frames) in places
        found[json.dumps(frames)] += site["live_bytes"]
    assert found == places
    assert len(places) > 100

    for site in sites:
        order = "".join(
            "P" if is_python(frame) else "L" * name.startswith("_PyEval_EvalFrameDefault")
            for frame, name in zip(site["stack"], functions(site), strict=True)
        )
        assert re.fullmatch("(P+L)+", order), functions(site)
    (mixed,) = (site for site in sites if "inside_native" in functions(site))
    names = ["hold_bytes", "inside_native", "call_back", "outside_native", "Py_BytesMain"]
    assert [name for name in functions(mixed) if name in names] == names


def frames_script():
    return "-S", PROGRAMS / "python_frames.py", helper()


def embedded(version, is_linked):
    found = python(version, "shared library", lambda p: os.path.exists(p.library))
    link = "-Wl,--no-as-needed", found.library, f"-Wl,-rpath,{os.path.dirname(found.library)}"
    embedder = program(PROGRAMS / "python_embedder.c", *link * is_linked)
    return embedder, found.library, found.executable


@every_version
def test_frames_of_a_static_build(profile, version):
    found = python(version, "static build", lambda p: not p.is_shared)
    check_frames(profile(found.executable, *frames_script(), depth=1024))


@every_version
def test_frames_of_a_shared_build(profile, version):
    commands = [[found.executable] for found in pythons(version) if found.is_shared]
    command = commands[0] if commands else embedded(version, is_linked=True)
    check_frames(profile(*command, *frames_script(), depth=1024))


@pytest.mark.parametrize("version", ["3.9", "3.14", "3.14t"])
def test_an_interpreter_that_is_loaded_late(profile, version):
    check_frames(profile(*embedded(version, is_linked=False), *frames_script(), depth=1024))


def test_frames_with_libunwind(profile):
    check_frames(
        profile(python("3.11").executable, *frames_script(), depth=1024, unwind="libunwind")
    )


@every_version
@pytest.mark.parametrize("depth", [40, 1024])
def test_native_calls_under_one_python_line_keep_their_own_frames(profile, version, depth):
    script = f"""import ctypes
def fill(size): ctypes.CDLL({str(helper())!r}).hold_at_every_depth(size)
fill(70000)
fill(80000)"""
    host = profile(python(version).executable, "-S", "-c", script, depth=depth).space("host")
    for line, first in ((3, 70000), (4, 80000)):
        for i in range(40):
            site = site_of(host, first + i)
            natives = ["hold", *["hold_bytes"] * (i % 2), *["descend"] * (i // 2 + 1)]
            assert functions(site)[: len(natives) + 1] == [*natives, "hold_at_every_depth"]
            assert python_frames(site) == [["fill", "<string>", 2], ["<module>", "<string>", line]]
            assert sum(not frame.get("inlined") for frame in site["stack"]) <= depth


@pytest.mark.parametrize("version", ["3.10", "3.12"])
def test_python_frames_come_first_within_the_depth(profile, version):
    run = profile(python(version).executable, *frames_script(), depth=40)
    cases = {case[0]: case[1:] for case in json.loads(run.stdout)}
    for situation, kept in (("nested", 23), ("recursion", 30)):
        size, frames = cases[situation]
        site = site_of(run.space("host"), size)
        found = python_frames(site)
        assert len(found) >= kept and found == frames[: len(found)]
        assert sum(not frame.get("inlined") for frame in site["stack"]) <= 40
        assert "_PyEval_EvalFrameDefault" not in functions(site)
        assert (functions(site)[0], site["stack_end"]) == ("hold", "depth")
    assert len(cases["nested"][1]) == 23


@every_version
def test_daemon_threads_at_exit(profile, version):
    script = PROGRAMS / "python_daemons.py"
    for _ in range(3):
        run = profile(python(version).executable, "-S", script, helper(), depth=1024)
    assert any("descend" in functions(s) for s in sites_in(run.space("host"), "allocate_for_ever"))


@every_version
def test_layout_matches_the_headers(version):
    """A version's two builds have the same headers, but for one macro in pyconfig.h."""
    is_at_hand = any(map(has_headers, pythons(version)))
    found = python(version if is_at_hand else version.rstrip("t"), "headers", has_headers)
    flags = "-isystem", found.include, *["-DPy_GIL_DISABLED=1"] * version.endswith("t")
    result = execute(program(PROGRAMS / "python_layout.c", *flags))
    assert (result.returncode, result.stdout) == (0, "")


def test_a_library_is_not_asked_for_its_thread_state_from_inside_the_loader(profile, tmp_path):
    source = PROGRAMS / "python_thread_local.c"
    library = program(source, name="libpython.so")
    plugins = [shutil.copy(library, tmp_path / f"{i}.so") for i in range(40)]
    run = profile(program(source, "-DMAIN", library), *plugins)
    assert (run.status, run.stderr) == (0, "")


@pytest.mark.parametrize(
    ("flags", "reason"),
    [
        ("-DVERSION=0x036300f0", "this version"),
        ("-DVERSION=0x030e00a1", "a preview"),
    ],
)
def test_an_unknown_interpreter_gets_native_stacks_and_one_note(profile, flags, reason):
    run = profile(program(PROGRAMS / "python_impostor.c", "-rdynamic", *flags.split()))
    assert "_PyEval_EvalFrameDefault" in functions(site_of(run.space("host"), 1001))
    (note,) = run.process["notes"]
    assert "no Python frames" in note and reason in note
