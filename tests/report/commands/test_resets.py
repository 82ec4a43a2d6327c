"""Blocks that only the end of their context released."""

import pytest
from support.captures import Capture
from support.harness import MIB, find_space, gpumemtrace, total
from support.steps import step_line, take_steps


def check(run, *arguments):
    return gpumemtrace("check", run.directory, *arguments)


def test_a_closing_reset_does_not_hide_what_was_never_freed(tmp_path):
    run = take_steps(tmp_path, "weights=100 buffer=60 buffer=40 churn=2000 pinned=3 reset")
    device = run.space("device", 0)
    assert device["live_bytes"] == run.ledger["spaces"]["device:0"]["live_bytes"] == 0
    assert total(device, "weights", "bytes_at_reset") == 100 * MIB
    assert total(device, "buffer", "blocks_at_reset") == 2
    assert total(device, "churn", "bytes_at_reset") == 0

    result = check(run, "--max-live", "device=0")
    assert result.returncode == 1
    assert "still held is 200.0 MiB" in result.stdout
    assert step_line("weights") in result.stdout
    assert step_line("buffer") in result.stdout
    for arguments, status in {
        "--max-live device=200MiB": 0,
        "--max-live device=100MiB --ignore weights": 0,
        "--max-live device=99MiB --ignore weights": 1,
        "--max-live device=199MiB --since 0": 1,
        f"--max-live device=0 --since {run.process['end_ns'] - 1}ns": 0,
        "--max-live pinned=3MiB": 0,
        "--max-live pinned=2MiB": 1,
    }.items():
        assert check(run, *arguments.split()).returncode == status, arguments


@pytest.mark.parametrize(
    ("steps", "unfreed"),
    [
        ("weights=5 release reset", 0),
        ("create weights=5 destroy", 5),
        ("weights=2 create weights=5 destroy reset", 7),
        ("weights=5 reset gpu=0", 5),
        ("weights=5 reset gpu=0 reset", 5),
        ("weights=5 reset gpu=1 weights=1 launch release", 5),
        ("weights=5 reset gpu=0 weights=1 release", 0),
        ("weights=5 reset gpu=0 launch", 0),
        ("weights=5 reset gpu=0 weights=3 reset", 3),
        ("weights=2 create weights=5 destroy gpu=0 copy", 2),
    ],
)
def test_a_reset_is_closing_unless_its_device_works_again(tmp_path, steps, unfreed):
    run = take_steps(tmp_path, steps)
    sites = find_space(run.process, "device", 0)["sites"]
    assert sum(site["live_bytes"] + site["bytes_at_reset"] for site in sites) == unfreed * MIB
    assert check(run, "--max-live", "device:0=0").returncode == (1 if unfreed else 0)


@pytest.mark.parametrize("fault", [{"space": 1}, {"site": 1}, {"bytes": -1}, {"bytes": 1 << 62}])
def test_a_corrupt_record_is_refused(tmp_path, fault):
    capture = Capture()
    capture.gpu().change(1, capture.line("load"), MIB)
    capture.add("reset_site", **fault)
    result = gpumemtrace("report", capture.write(tmp_path))
    assert result.returncode == 2
    assert "is corrupt" in result.stderr
