"""One report for many processes, ranks and runs."""

import json
import random
import time

import pytest
from support.captures import MS, SECOND, Capture, training_run
from support.harness import GIB, MIB, gpumemtrace, read_report, text_report
from support.reports import section


def worker(pid, size, **process):
    capture = Capture(pid, ("python", "train.py"), **process)
    capture.gpu(uuid=f"GPU-{pid}").change(SECOND, capture.line(f"load_{pid}"), size)
    return capture


def helper(pid, name, **process):
    capture = Capture(pid, (f"/bin/{name}",), **process)
    capture.space("host").change(MS, capture.line("small"), 1024)
    return capture


def share_one_gpu(directory, seed, **form):
    """Three processes come and go on one GPU, under different ordinals. Returns its true peak."""
    generator = random.Random(seed)
    times = sorted(generator.sample(range(1, 10**6), 150))
    changes = []
    for number in range(3):
        start = number * 1000
        capture = Capture(100 + number, start=start)
        gpu, stack, blocks = capture.gpu(device=number), capture.line("work"), []
        own = [3000 + 10 * moment for moment in times[number::3]][: 50 - 10 * number]
        for moment in own:
            frees = blocks and generator.random() < 0.45
            size = -blocks.pop() if frees else generator.randrange(1, MIB)
            blocks += [] if frees else [size]
            gpu.change(moment - start, stack, size)
            changes.append((moment, size))
        changes.append((own[-1] + 5, -sum(blocks)))
        capture.write(directory, end=own[-1] + 4 - start, **form)
    level = peak = 0
    for _, size in sorted(changes):
        level += size
        peak = max(peak, level)
    return peak


@pytest.mark.parametrize("seed", range(10))
def test_a_shared_gpu_peaks_at_one_instant(tmp_path, seed):
    peak = share_one_gpu(tmp_path / "logged", seed, changes_per_point=10)
    (device,) = read_report(tmp_path / "logged")["devices"]
    assert (device["peak_bytes"], device["peak_is_exact"]) == (peak, True)

    share_one_gpu(tmp_path / "thinned", seed, changes_per_point=10, log=False)
    report = read_report(tmp_path / "thinned")
    (device,) = report["devices"]
    assert (
        peak
        <= device["peak_bytes"]
        <= sum(p["spaces"][0]["peak_bytes"] for p in report["processes"])
    )
    assert not device["peak_is_exact"] or device["peak_bytes"] == peak
    assert ("an upper bound" in section(text_report(tmp_path / "thinned"), "3 processes")) == (
        not device["peak_is_exact"]
    )


def test_the_first_to_fail_leads_and_helpers_fold(tmp_path):
    helper(1, "torchrun", is_root=1).write(tmp_path, status=1, end=12 * SECOND)
    helper(2, "grep").write(tmp_path, status=1, end=SECOND)
    worker(10, 79 * GIB, rank=0).write(tmp_path, signal=15, end=9500 * MS)
    training_run(11, rank=1).write(tmp_path, status=1)
    worker(12, 10 * GIB, rank=2).write(tmp_path)
    text = text_report(tmp_path)
    assert text.startswith("gpumemtrace: torchrun (pid 1) exited with status 1")
    overview = section(text, "5 processes")
    assert "2 small helpers (torchrun, grep)" in overview
    assert "minimum 10.0 GiB, median 74.0 GiB, maximum 79.0 GiB (rank 0)" in overview
    assert "(rank 1, pid 11)" in section(text, "First to fail")
    assert section(text, "Out of memory")
    assert "load_12" in text_report(tmp_path, "--rank", "2")
    assert "killed by signal 15 (SIGTERM)" in text_report(tmp_path, "--pid", "10")


def test_without_a_failure_the_largest_leads(tmp_path):
    for pid, size in ((10, GIB), (11, 3 * GIB), (12, 2 * GIB)):
        worker(pid, size).write(tmp_path)
    assert "(pid 11)" in section(text_report(tmp_path), "Largest")


def test_times_count_from_the_runs_start_on_every_host(tmp_path):
    worker(1, GIB).write(tmp_path)
    worker(2, GIB, start=2 * SECOND, start_realtime_ns=10**18 + 7 * SECOND).write(tmp_path)
    worker(3, GIB, start=3 * SECOND, boot_id="other", start_monotonic_ns=5).write(tmp_path)
    peaks = [process["spaces"][0]["peak_time_ns"] for process in read_report(tmp_path)["processes"]]
    assert peaks == [1 * SECOND, 3 * SECOND, 4 * SECOND]


def test_the_latest_of_several_runs_is_taken(tmp_path):
    worker(1, GIB, run_id="old").write(tmp_path)
    worker(2, GIB, run_id="new", start=SECOND).write(tmp_path)
    worker(3, GIB, run_id="old", start=2 * SECOND).write(tmp_path)
    result = gpumemtrace("report", "--format", "json", tmp_path)
    assert json.loads(result.stdout)["run_id"] == "new"
    assert "2 runs; this is the latest, new. --run picks another: old" in result.stderr
    assert [p["pid"] for p in read_report(tmp_path, "--run", "old")["processes"]] == [1, 3]


def test_elsewhere_a_process_runs_while_its_heartbeat_is_fresh(tmp_path):
    worker(1, GIB, start_realtime_ns=time.time_ns() - 100 * SECOND).write(tmp_path, status=None)
    worker(2, GIB, start_realtime_ns=time.time_ns()).write(tmp_path, status=None, end=600 * SECOND)
    ended = {process["pid"]: process["ended"] for process in read_report(tmp_path)["processes"]}
    assert ended == {1: "killed", 2: "running"}


def test_512_ranks_make_a_short_report(tmp_path):
    for rank in range(512):
        worker(1000 + rank, (rank + 1) * MIB, rank=rank).write(tmp_path)
    text = gpumemtrace("exit-report", tmp_path, "run").stderr
    assert "512 ranks: minimum 1.0 MiB, median 256.5 MiB, maximum 512.0 MiB (rank 511)" in text
    assert len(text.splitlines()) <= 50
    assert "And 509 more findings (unfreed)" in text


def test_helpers_fold_without_host_figures(tmp_path):
    Capture(1, ("loader",), host_mode=2).write(tmp_path)
    worker(2, GIB, host_mode=2).write(tmp_path)
    assert "1 small helper (loader)" in text_report(tmp_path)
