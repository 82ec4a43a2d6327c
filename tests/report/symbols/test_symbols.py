"""Names, files, lines and inlined calls, and where they are found."""

import json
import re
import shutil

import pytest
from support.harness import (
    COMMAND,
    MIB,
    TESTS,
    execute,
    find_space,
    gpumemtrace,
    program,
    read_report,
    text_report,
)
from support.reports import section

SOURCE = TESTS / "report/programs/sites.cpp"


def line_of(comment):
    return next(n for n, line in enumerate(SOURCE.read_text().splitlines(), 1) if comment in line)


EXPECTED = [
    ("inner", str(SOURCE), line_of("inner's line")),
    ("outer(unsigned long)", str(SOURCE), line_of("outer's line")),
]


def innermost(report, module="app"):
    """The first two symbols in the program, of the site that keeps 1 MiB."""
    space = find_space(report["processes"][0], "host")
    (site,) = (site for site in space["sites"] if site["live_bytes"] == MIB)
    own = [frame for frame in site["stack"] if frame["module"].endswith(module)]
    return [(frame["function"], frame["file"], frame["line"]) for frame in own[:2]]


@pytest.fixture
def app(tmp_path):
    (tmp_path / "bin").mkdir()
    return shutil.copy(program(SOURCE, "-O2"), tmp_path / "bin/app")


def tool(*command, **options):
    result = execute(*command, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.mark.parametrize(
    "compiler",
    [
        ("g++", "-gdwarf-4"),
        ("g++", "-gz"),
        ("g++", "-no-pie"),
        ("g++", "-gsplit-dwarf"),
        ("clang++",),
    ],
    ids=" ".join,
)
def test_inlined_calls_and_lines(profile, tmp_path, compiler):
    tool(*compiler, "-O2", "-g", "-fno-builtin", SOURCE, "-o", "app", cwd=tmp_path)
    (inner, *inner_place), outer = innermost(profile(tmp_path / "app").report)
    assert [(inner.split("(")[0], *inner_place), outer] == EXPECTED


def test_names_are_demangled(profile, app):
    sites = profile(app).space("host")["sites"]
    functions = {frame["function"] for site in sites for frame in site["stack"]}
    assert "shop::Cart<long>::fill(unsigned long)" in functions


@pytest.mark.parametrize("place", ["beside", ".debug", "build id"])
def test_separate_debug_files(profile, app, tmp_path, place):
    build_id = re.search(r"Build ID: (\w+)", tool("readelf", "-n", app))[1]
    debug = {
        "beside": app.parent / "app.debug",
        ".debug": app.parent / ".debug/app.debug",
        "build id": tmp_path / f"usr/lib/debug/.build-id/{build_id[:2]}/{build_id[2:]}.debug",
    }[place]
    debug.parent.mkdir(parents=True, exist_ok=True)
    tool("objcopy", "--only-keep-debug", app, debug)
    link = [] if place == "build id" else [f"--add-gnu-debuglink={debug}"]
    tool("objcopy", "--strip-all", *link, app)
    run = profile(app)
    if place == "build id":
        assert innermost(run.report)[0] == (None, None, None)
    assert innermost(read_report(run.directory, "--sysroot", tmp_path)) == EXPECTED


@pytest.mark.parametrize("is_separate", [False, True])
def test_zstd_is_read_or_a_warning_gives_a_remedy_that_works(profile, app, is_separate):
    packed = app.with_suffix(".debug") if is_separate else app
    tool("objcopy", "--compress-debug-sections=zstd", app, packed)
    if is_separate:
        tool("objcopy", "--strip-debug", f"--add-gnu-debuglink={packed}", app)
    run = profile(app)
    # libelf reads zstd from 0.189, if it was built with it.
    libelf = re.search(r"libelf\S* => (\S+)", tool("ldd", COMMAND))[1]
    if "libzstd" not in tool("ldd", libelf):
        (warning,) = run.report["warnings"]
        assert warning.startswith(f"{packed} has debug sections compressed with zstd")
        assert innermost(run.report)[0] == ("outer(unsigned long)", None, None)
        tool(*re.search("`(.*)`", warning)[1].split(), packed)
    report = read_report(run.directory)
    assert (innermost(report), report["warnings"]) == (EXPECTED, [])


def test_a_changed_module_gives_offsets_and_a_copy_gives_names(profile, app, tmp_path):
    run = profile(app)
    copy = tmp_path / "root" / app.relative_to("/")
    copy.parent.mkdir(parents=True)
    shutil.move(app, copy)
    assert f"{app} is missing" in gpumemtrace("report", run.directory).stderr

    shutil.copy(program(SOURCE, "-O2", "-DMORE=1"), app)
    result = gpumemtrace("report", "--format", "json", run.directory)
    assert f"{app} has changed since the run" in result.stderr
    assert innermost(json.loads(result.stdout))[0] == (None, None, None)
    assert re.search(
        r"1 block app\+0x[0-9a-f]+ <", section(text_report(run.directory), "Host: peak")
    )
    assert innermost(read_report(run.directory, "--sysroot", tmp_path / "root")) == EXPECTED


def test_names_travel_with_the_run_directory(profile, app, tmp_path):
    run = profile(app, report="stderr")
    app.unlink()
    laptop = shutil.copytree(run.directory, tmp_path / "laptop")
    written = (run.directory / "report.txt").read_text()
    assert section(text_report(laptop), "Host: peak") == section(written, "Host: peak")
    assert innermost(read_report(laptop)) == EXPECTED


def test_no_debuginfod_client_is_loaded(profile, app):
    tool("strip", app)
    variables = {"LD_DEBUG": "files", "DEBUGINFOD_URLS": f"file://{app.parent}"}
    result = gpumemtrace("report", profile(app).directory, env=variables)
    assert "libdw" in result.stderr
    assert "debuginfod" not in result.stderr.replace(str(app.parent), "")
