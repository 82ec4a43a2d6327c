"""Workers that their pool ends, and ranks that were killed."""

import re
import sys

import pytest
from support.captures import SECOND, Capture
from support.harness import GIB, MIB, TESTS, find_space, gpumemtrace, read_report, text_report

WORKERS = TESTS / "report/commands/programs/workers.py"


def workers_of(run):
    pids = [int(pid) for pid in run.stdout.split()]
    last_images = {process["pid"]: process for process in run.report["processes"]}
    return [last_images[pid] for pid in pids]


def verdict(run, budget, *filters):
    return gpumemtrace("check", run.directory, "--max-peak", budget, *filters).returncode


@pytest.mark.parametrize(
    ("ending", "method"),
    [("pool", "spawn"), ("pool", "fork"), ("executor", "fork"), ("handled", "fork")],
)
def test_a_worker_that_its_pool_ends_is_no_failure(profile, ending, method):
    # The shell waits for the helpers that outlive Python, as they hold the pipe.
    script = f"{sys.executable} {WORKERS} {ending} {method} 2>&1 | cat"
    run = profile("sh", "-c", script, depth=4)
    for worker in workers_of(run):
        assert worker["complete"]
        assert not worker["may_be_stale"]
        assert worker["dismissed"] == (worker["ended"] == "killed")
        assert 50 * MIB < find_space(worker, "host")["peak_bytes"] < 70 * MIB
    assert not re.search("killed|signal|fail|stale", text_report(run.directory))
    assert (verdict(run, "host=70MiB"), verdict(run, "host=50MiB")) == (0, 1)


@pytest.mark.parametrize("ending", ["sigkill", "outlived"])
def test_a_worker_that_dies_of_sigkill_has_failed(profile, ending):
    run = profile(sys.executable, WORKERS, ending, "fork", depth=4)
    for worker in workers_of(run):
        assert (worker["dismissed"], worker["may_be_stale"]) == (False, True)
    assert verdict(run, "host=1GiB") == 2


def test_workers_are_not_healthy_if_their_parent_fails(profile):
    run = profile(sys.executable, WORKERS, "parent fails", "fork", depth=4, status=1)
    killed = [worker for worker in workers_of(run) if worker["ended"] == "killed"]
    assert not any(worker["dismissed"] for worker in killed)
    assert verdict(run, "host=1GiB") == (2 if killed else 0)
    for worker in killed:
        assert verdict(run, "host=1GiB", "--pid", worker["pid"]) == 2


def test_a_sigterm_from_a_process_that_is_no_ancestor_is_a_kill(profile):
    run = profile("sh", "-c", 'sleep 60 & sleep 0.2; sh -c "kill $!"; wait; exit 0')
    (killed,) = (process for process in run.report["processes"] if process["ended"] == "killed")
    assert not killed["dismissed"]


def two_ranks(directory, **ending):
    for rank in (0, 1):
        capture = Capture(100 + rank, rank=rank)
        capture.gpu().change(SECOND, capture.line("load"), (rank + 1) * GIB)
        capture.write(directory, **(ending if rank else {}))


@pytest.mark.parametrize("is_killed", [False, True])
def test_a_killed_ranks_figures_are_marked_wherever_they_appear(tmp_path, is_killed):
    two_ranks(tmp_path, signal=9 if is_killed else None)
    lines = text_report(tmp_path).splitlines()
    for start in ("101 ", "GPU peak of 2 ranks", "GPU 0, 2 processes"):
        (place,) = (i for i, line in enumerate(lines) if line.strip().startswith(start))
        wrapped = lines[place + 1] if re.match(r" {6}\S", lines[place + 1]) else ""
        assert ("stale" in lines[place] + wrapped) == is_killed, start
    assert not any("stale" in line for line in lines if line.strip().startswith("100 "))
    assert read_report(tmp_path)["devices"][0]["may_be_stale"] == is_killed
    metrics = text_report(tmp_path, "--format", "prometheus")
    assert re.findall(r"_may_be_stale{.*} (\d)", metrics) == ["0", str(int(is_killed))]
    checked = gpumemtrace("check", tmp_path, "--max-peak", "device=1GiB")
    assert ("stale" in checked.stdout) == is_killed
