"""Several processes together, against the sum of the kernel's proportional figures."""

import os
import sys

import pytest
from resident_program import PROGRAMS, hold, resident_at
from support.answers import planted_line
from support.harness import MIB, gpumemtrace
from support.resident import Held, check_account, near, owners

WORKERS = 3


def workers_of(run):
    return {
        each["pid"]: each["resident"] for each in run.report["processes"] if each is not run.process
    }


@pytest.mark.parametrize("mode", ["auto", "sampled"])
def test_copies_are_charged_to_the_parents_lines(tmp_path, mode):
    run = hold(tmp_path, "large_block", "small_blocks", "writers", host=mode, sample="64K")
    check_account(run.host, run.proportional)
    assert run.host["processes"] == WORKERS + 1
    for pid, worker in workers_of(run).items():
        check_account(worker, run.resident[pid])
        assert resident_at(worker, "large_block") == near(64 * MIB)
        assert resident_at(worker, "small_blocks") == pytest.approx(80 * MIB, rel=0.1)
    (finding,) = run.report["findings"]
    assert (finding["kind"], finding["pid"]) == ("copy_on_write", run.child.pid)
    assert finding["bytes"] == near(WORKERS * 144 * MIB)
    assert finding["stack"][0]["function"] == "small_blocks"
    result = gpumemtrace("check", run.directory, "--max-peak", "resident=400MiB")
    assert (result.returncode, "4 processes on" in result.stdout) == (1, True)


def test_python_workers_that_only_read(tmp_path):
    source = PROGRAMS / "list_readers.py"
    run = Held(tmp_path, sys.executable, source, report="stderr").measure().finish()
    check_account(run.host, run.proportional)
    assert run.kinds == ["copy_on_write", "opaque_pool"]
    assert planted_line(source) in run.stderr.split("\n\n")[1]
    assert "small helper" not in run.stderr


@pytest.mark.parametrize(
    ("ways", "size"),
    [
        (("large_block", "readers"), 128),
        (("memory_file", "readers"), 128),
        (("file_readers",), 128),
        (("shared_parts",), 120),
        (("many_segments",), 128),
        (("large_block", "allocators"), 128 * (WORKERS + 1)),
        (("large_block", "parent_frees"), 128),
    ],
)
def test_each_page_counts_once(tmp_path, ways, size):
    (tmp_path / "data").write_bytes(os.urandom(MIB) * 128)
    run = hold(tmp_path, *ways)
    assert run.host["peak_bytes"] == near(size * MIB, 10 * MIB)
    assert run.host["peak_bytes"] == near(run.proportional)
    assert owners(run.host).get("copied since the fork", 0) < 4 * MIB
    assert run.kinds == []


def test_the_total_needs_no_tracking(tmp_path):
    run = hold(tmp_path, "large_block", "writers", host="off")
    assert run.host["peak_bytes"] == near(run.proportional)
