"""diff."""

import json
import re
import shutil

import pytest
from support.captures import SECOND, Capture
from support.harness import GIB, MIB, TESTS, gpumemtrace, program
from support.reports import section
from support.steps import step_line, take_steps

SITES = TESTS / "report/programs/sites.cpp"


def diff_json(*arguments):
    return json.loads(gpumemtrace("diff", "--format", "json", *arguments).stdout)


def script(directory, *calls, kind="device", outer="<module>", process=None, **ending):
    """Each call is the line in main that calls one helper, and the MiB that it keeps or frees."""
    capture = Capture(**(process or {}))
    space = capture.gpu() if kind == "device" else capture.space(kind)
    for second, (line, mib) in enumerate(calls, 1):
        frames = ("block", "/p/app.py", 4), ("main", "/p/app.py", line), (outer, "/p/app.py", 99)
        space.change(second * SECOND, capture.stack(*frames), mib * MIB)
    capture.write(directory, **ending)
    return directory


def test_sites_are_followed_across_a_rebuild(profile, tmp_path):
    runs = []
    for flags in ((), ("-DMORE=3",)):
        app = shutil.copy(program(SITES, "-O2", *flags), tmp_path / "app")
        runs.append(profile(app, report="stderr").directory)
    source = SITES.read_text().splitlines()
    line = next(number for number, text in enumerate(source, 1) if "inner's line" in text)
    moved = 500 + line - source.index("#line 500") - 2
    for order, row in (
        (runs, f"+3.0 MiB +3.0 MiB larger blocks inner (sites.cpp:{moved}) < outer"),
        (runs[::-1], f"-3.0 MiB -3.0 MiB smaller blocks inner (sites.cpp:{line}) < outer"),
    ):
        result = gpumemtrace("diff", *order)
        assert result.returncode == 0
        assert row in section(result.stdout, "host, at the end")
        assert [len(space["sites"]) for space in diff_json("--space=host", *order)["spaces"]] == [
            1,
            1,
        ]
    assert "unchanged" in section(gpumemtrace("diff", runs[0], runs[0]).stdout, "host, at the peak")


@pytest.mark.parametrize(
    ("after", "outer", "changes"),
    [
        ([(8, 100), (9, 300), (10, 1)], "<module>", {9: 200}),
        ([(9, 100), (10, 300), (11, 1)], "<module>", {10: 200}),
        ([(28, 300), (40, 100), (41, 1)], "<module>", {28: 200}),
        ([(8, 7), (9, 100), (10, 100), (11, 1)], "<module>", {8: 7}),
        ([(8, 100), (9, 100)], "<module>", {10: -1}),
        ([(8, 100), (9, 300), (10, 1)], "launch", {9: 200}),
        ([(8, 150), (9, 50), (10, 1)], "<module>", {8: 50, 9: -50}),
    ],
)
def test_the_line_that_changed_is_named(tmp_path, after, outer, changes):
    runs = (
        script(tmp_path / "a", (8, 100), (9, 100), (10, 1)),
        script(tmp_path / "b", *after, outer=outer),
    )
    peak = diff_json(*runs)["spaces"][0]
    assert (peak["space"], peak["moment"], peak["before_bytes"]) == ("device:0", "peak", 201 * MIB)
    assert peak["growth_bytes"] == sum(changes.values()) * MIB
    assert {
        site["stack"][1]["line"]: site["growth_bytes"] // MIB for site in peak["sites"]
    } == changes
    text = section(gpumemtrace("diff", *runs).stdout, "device:0, at the peak")
    assert [int(line) for line in re.findall(r"main \(app.py:(\d+)\)", text)] == list(changes)
    assert " 0 blocks" not in text


def test_top_keeps_the_largest_gains_and_losses(tmp_path):
    before = script(tmp_path / "a", *((line, 10) for line in range(1, 6)))
    after = script(tmp_path / "b", (1, 11), (2, 15), (3, 12), (4, 2), (5, 9))
    sites = diff_json("--top=1", before, after)["spaces"][0]["sites"]
    assert [site["growth_bytes"] // MIB for site in sites] == [5, -8]
    assert "+2.0 MiB in 3 other sites" in section(
        gpumemtrace("diff", "--top=1", before, after).stdout, "device:0, at the peak"
    )


def test_a_space_that_one_run_lacks_is_shown(tmp_path):
    runs = (
        script(tmp_path / "a", (1, 1), kind="host"),
        script(tmp_path / "b", (1, 5), kind="pinned"),
    )
    result = gpumemtrace("diff", "--space", "pinned", *runs)
    assert "0 B -> 5.0 MiB" in section(result.stdout, "pinned, at the peak")
    assert "host," not in result.stdout
    assert gpumemtrace("diff", runs[0], tmp_path / "absent").returncode == 2
    assert gpumemtrace("diff", "--max-growth", "pinned=4MiB", *runs).returncode == 1
    assert gpumemtrace("diff", "--max-growth", "host=1GiB", *runs).returncode == 2


@pytest.mark.parametrize(
    ("after", "arguments", "status"),
    [
        ("weights=300 release", f"--max-growth device={200 * MIB}", 0),
        ("weights=300 release", f"--max-growth device={200 * MIB - 1}", 1),
        ("weights=300 release", "--max-growth device=0 --at end", 0),
        ("weights=300 release", "--max-growth device=0 --ignore weights", 0),
        ("weights=300 release buffer=9 release", "--max-growth device=8MiB --ignore weights", 1),
        ("weights=50 release", "--max-growth device=0", 0),
        ("weights=100", "--max-growth device=99MiB", 1),
        ("weights=100 reset", "--max-growth device=99MiB", 1),
        ("weights=100 release pinned=2", "--max-growth device=0 --max-growth pinned=1MiB", 1),
        ("weights=100 release", "--max-growth device=0 --max-growth pinned=1MiB", 2),
        ("weights=100 release", "--max-growth device=0 --space host", 2),
        ("weights=100 release", "--max-growth gpu=0", 2),
        ("weights=100 release", "--format html", 2),
    ],
)
def test_growth_budgets(tmp_path, after, arguments, status):
    runs = [take_steps(tmp_path, steps).directory for steps in ("weights=100 release", after)]
    result = gpumemtrace("diff", *runs, *arguments.split())
    assert result.returncode == status
    assert ("Over budget" in result.stdout) == (status == 1)
    if status != 2:
        assert (
            max(each["status"] for each in diff_json(*runs, *arguments.split())["budgets"])
            == status
        )


def test_growth_is_not_judged_on_a_run_that_died_of_an_out_of_memory(tmp_path):
    healthy = take_steps(tmp_path, "buffer=1").directory
    died = take_steps(tmp_path, "buffer=2 weights=20480 status=1", status=1).directory
    for runs in ((healthy, died), (died, healthy)):
        result = gpumemtrace("diff", *runs, "--max-growth", f"device={GIB}")
        assert result.returncode == 2
        assert "ran out of memory" in result.stderr
        assert step_line("buffer") in result.stdout


def test_a_killed_run_is_marked_and_cannot_pass(tmp_path):
    runs = script(tmp_path / "a", (1, 1)), script(tmp_path / "b", (1, 5), signal=9)
    assert "possibly stale" in section(gpumemtrace("diff", *runs).stdout, "device:0, at the peak")
    assert all(space["may_be_stale"] for space in diff_json(*runs)["spaces"])
    assert gpumemtrace("diff", *runs).returncode == 0
    assert gpumemtrace("diff", *runs, "--max-growth", "device=1GiB").returncode == 2
    result = gpumemtrace("diff", *runs, "--max-growth", "device=1MiB")
    assert (result.returncode, "Over budget" in result.stdout) == (2, True)
