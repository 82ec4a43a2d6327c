"""Which frames a row shows, and the filters that steer that."""

import re
import shutil
from pathlib import Path

import pytest
from support.captures import MS, SECOND, Capture
from support.harness import MIB, gpumemtrace, program, read_report, succeed, text_report
from support.reports import section

GRIDS = Path(__file__).parent / "programs" / "two_grids.cpp"
PACKAGES, LIBRARY = "/env/lib/python3.12/site-packages", "/env/lib/python3.12"
TORCH = f"{PACKAGES}/torch/lib/libc10_cuda.so"


def mine(function, line=1):
    return function, "/project/app.py", line


def write(directory, owners):
    """`owners` gives the MiB that each stack holds."""
    capture = Capture()
    host = capture.space("host")
    for stack, size in owners.items():
        host.change(SECOND, capture.stack(*stack), size * MIB)
    capture.write(directory)


def rows(directory, *filters, heading="Host: peak"):
    """{summary: MiB}, in the table's order."""
    table = section(text_report(directory, *filters), heading).partition(" Still held")[0]
    parts = re.split(r" ([\d.]+) (\w+) <?\d+% (?:[\d,]+ blocks? )?", table)[1:]
    found = zip(parts[::3], parts[1::3], parts[2::3], strict=True)
    return {summary: float(size) for size, unit, summary in found if unit == "MiB"}


def test_large_owners_are_told_apart_however_deep_they_part(tmp_path):
    wrappers = [mine(f"allocate_through_wrapper_{depth}") for depth in range(9)]
    write(tmp_path, {(*wrappers, mine("weights")): 60, (*wrappers, mine("cache")): 40})
    inner = " < ".join(f"{name} (app.py:1)" for name, _, _ in wrappers[:2])
    assert rows(tmp_path) == {
        f"{inner} < ... < weights (app.py:1)": 60,
        f"{inner} < ... < cache (app.py:1)": 40,
    }
    assert rows(tmp_path, "--frames", 2) == {inner: 100}
    assert rows(tmp_path, "--wrapper", "allocate_*") == {
        "weights (app.py:1)": 60,
        "cache (app.py:1)": 40,
    }


def test_under_a_trainer_rows_name_the_models_lines(tmp_path):
    call = ("Module._call_impl", f"{PACKAGES}/torch/nn/modules/module.py", 9)
    softmax = ("softmax", f"{PACKAGES}/torch/nn/functional.py", 5)
    attend, project, block, head, loop = (
        (name, f"{PACKAGES}/zoo/model.py", 2)
        for name in ("attend", "project", "block", "head", "train")
    )
    outer = (call, loop, mine("main"))
    owners = {
        (TORCH, softmax, attend, call, block, *outer): 50,
        (TORCH, project, call, block, *outer): 30,
        (TORCH, project, call, head, *outer): 20,
    }
    write(tmp_path, owners)
    assert rows(tmp_path) == {
        "main (app.py:1) via attend (model.py:2) > softmax": 50,
        "main (app.py:1) via block (model.py:2) > project (model.py:2)": 30,
        "main (app.py:1) via head (model.py:2) > project (model.py:2)": 20,
    }
    first = next(iter(rows(tmp_path, "--mine", "zoo/")))
    assert first.startswith("attend (model.py:2) via softmax (functional.py:5) < block")


@pytest.mark.parametrize(
    "stubs",
    [
        [("<module>", "/env/bin/serve", 8)],
        [("spawn_main", f"{LIBRARY}/multiprocessing/spawn.py", 3), ("<module>", "<string>", 1)],
        [("_run_code", "<frozen runpy>", 88)],
        [("run", f"{LIBRARY}/threading.py", 4)],
    ],
)
def test_an_installed_application_is_the_users_code(tmp_path, stubs):
    decode = ("decode", f"{PACKAGES}/codec/core.py", 7)
    load, loop = (("load", f"{PACKAGES}/serve/a.py", 2), ("loop", f"{PACKAGES}/serve/a.py", 3))
    write(tmp_path, {(decode, load, loop, *stubs): 5})
    assert rows(tmp_path) == {"load (a.py:2) via decode (core.py:7) < loop (a.py:3)": 5}


def test_generated_code_gives_way_to_the_user_but_not_to_nothing(tmp_path):
    generated = ("<module>", "<string>", 1)
    write(tmp_path, {(("__init__", "<string>", 9), mine("main")): 2, (TORCH, generated): 1})
    assert rows(tmp_path) == {"main (app.py:1)": 2, "<module> (<string>:1)": 1}


def test_a_script_in_bin_keeps_its_functions(tmp_path):
    write(tmp_path, {(("step", "/project/bin/train", 5), ("<module>", "/project/bin/train", 9)): 2})
    assert rows(tmp_path) == {"step (train:5)": 2}


def test_a_programs_own_headers_are_not_a_library(profile, tmp_path):
    shutil.copytree(GRIDS.parent / "gridlib", tmp_path / "include" / "gridlib")
    (tmp_path / "build").mkdir()
    source, app = shutil.copy(GRIDS, tmp_path), tmp_path / "build" / "app"
    succeed("g++", "-g", f"-I{tmp_path / 'build/../include'}", source, "-o", app)
    assert (
        rows(profile(app).directory)["gridlib::Grid::Grid (grid.h:10) < main (two_grids.cpp:9)"]
        == 8
    )


def test_files_of_one_name_are_told_apart(tmp_path):
    write(tmp_path, {(("load", "/a/io.py", 1),): 2, (("load", "/b/io.py", 1),): 1})
    assert rows(tmp_path) == {"load (/a/io.py:1)": 2, "load (/b/io.py:1)": 1}


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_a_library_of_headers_is_folded_anywhere(profile, level):
    run = profile(program(GRIDS, level))
    via = "via gridlib::Grid::Grid (grid.h:10)"
    assert rows(run.directory) == {
        f"main (two_grids.cpp:9) {via}": 8,
        f"main (two_grids.cpp:10) {via}": 4,
        "main (two_grids.cpp:11)": 2,
        "main (two_grids.cpp:12)": 1,
    }
    assert "Notes" not in text_report(run.directory)


def test_without_debug_information_call_sites_stay_apart(profile):
    run = profile(program(GRIDS, "-O0", "-g0"))
    assert list(rows(run.directory).values()) == [8, 4, 2, 1]
    assert "build it with -g" in section(text_report(run.directory), "Notes")


@pytest.fixture
def habits(tmp_path):
    """One site holds most, another allocates most in all, and a third most often."""
    capture = Capture()
    gpu = capture.gpu()
    gpu.change(MS, capture.line("holds"), 100 * MIB)
    for step in range(1, 10):
        for size in (50 * MIB, -50 * MIB):
            gpu.change(step * SECOND, capture.line("cycles"), size)
        for _ in range(3):
            gpu.change(step * SECOND, capture.line("nibbles"), MIB)
    capture.write(tmp_path / "run", status=1)
    return tmp_path / "run"


def listed(directory, *filters):
    (space,) = read_report(directory, *filters)["processes"][0]["spaces"]
    return {site["stack"][0]["function"]: site for site in space["sites"]}


@pytest.mark.parametrize(
    ("order", "heading", "expected"),
    [
        ("held", "Held at the peak", ["holds", "cycles", "nibbles"]),
        ("total", "Allocated in all", ["cycles", "holds", "nibbles"]),
        ("count", "Allocated in all", ["nibbles", "cycles", "holds"]),
    ],
)
def test_sorting(habits, order, heading, expected):
    assert list(listed(habits, "--sort", order)) == expected
    assert [row.split()[0] for row in rows(habits, "--sort", order, heading=heading)] == expected


def test_growth_over_the_last_stretch(habits):
    assert listed(habits, "--last", "2500ms")["nibbles"]["growth_bytes"] == 6 * MIB
    assert listed(habits, "--last", "1h")["holds"]["growth_bytes"] == 100 * MIB
    assert listed(habits, "--last", "1s", "--at", "5500ms")["nibbles"]["growth_bytes"] == 3 * MIB


@pytest.mark.parametrize(
    "filters",
    ["--last 0", "--last 1s --since 1s", "--frames 0", "--sort size", "--sort count --at end"],
)
def test_a_bad_filter_is_named(habits, filters):
    result = gpumemtrace("report", *filters.split(), habits)
    assert result.returncode == 2
    assert filters.split()[0] in result.stderr


@pytest.mark.parametrize(
    "content",
    [
        b"holds\ncyc*s\n",
        b"\xef\xbb\xbfholds\r\ncycles",
        b"holds\rcycles\r",
        b"# nibbles is a bug\n\n  holds \t\n \ncycles  # a cache, caf\xe9\n",
    ],
)
def test_an_ignore_file_as_people_save_it(habits, tmp_path, content):
    (tmp_path / "ignore").write_bytes(content)
    assert list(listed(habits, "--ignore-file", tmp_path / "ignore")) == ["nibbles"]


@pytest.mark.parametrize(
    ("name", "cause"), [("missing", "No such file"), ("run", "directory"), ("wide", "UTF-16")]
)
def test_an_unreadable_ignore_file_stops_the_command(habits, tmp_path, name, cause):
    (tmp_path / "wide").write_text("holds\n", encoding="utf-16")
    result = gpumemtrace("report", "--ignore-file", tmp_path / name, habits)
    assert result.returncode == 2
    assert name in result.stderr and cause in result.stderr
