"""Which finding a situation gets, how findings are ranked, and where they appear."""

import pytest
from support.captures import MS, OOM_A, SECOND, Capture, training_run
from support.harness import GIB, MIB, gpumemtrace, read_report, text_report
from support.reports import section


def full_gpu(pid=100, leak=0, steady=0, unused=0, others=0, free=1, request=2, **process):
    """PyTorch runs out of an 80 GiB GPU at 9 s. Sizes are in GiB."""
    capture = Capture(pid, **process)
    device, pool = capture.gpu(uuid=f"GPU-{pid}"), capture.space("pool", 0, "torch")
    reserved = (leak + steady + unused) * GIB
    device.change(MS, capture.stack("libc10_cuda.so"), reserved)
    pool.change(MS, capture.line("weights"), steady * GIB)
    for step in range(1, 65 if leak else 0):
        pool.change(step * 140 * MS, capture.line("keep"), leak * GIB // 64)
    for ledger in capture.ledgers:
        ledger.mark(OOM_A, 9 * SECOND)
    when = {"mark": OOM_A, "time_ns": 9 * SECOND}
    capture.add("breakdown", **when, held_bytes=reserved, other_process_bytes=others * GIB)
    sizes = {"requested_bytes": request * GIB, "free_bytes": free * GIB, "reserved_bytes": reserved}
    pool_figures = {"kind": 5, "pool": "torch", "live_bytes": pool.level, "largest_gap_bytes": MIB}
    capture.add("oom", id=1, **when, **sizes, **pool_figures, stack=capture.line("ask"))
    return capture


def kinds(directory, *filters):
    return [finding["kind"] for finding in read_report(directory, *filters)["findings"]]


@pytest.mark.parametrize(
    ("situation", "expected"),
    [
        ({"steady": 79}, ["too_large"]),
        ({"steady": 75, "unused": 4}, ["too_large"]),
        ({"steady": 40, "unused": 39}, ["fragmentation"]),
        ({"steady": 40, "unused": 39, "request": 50}, ["too_large"]),
        ({"steady": 10, "leak": 64, "unused": 5}, ["leak"]),
        ({"steady": 10, "leak": 44, "unused": 25}, ["leak"]),
        ({"steady": 10, "leak": 24, "unused": 45}, ["fragmentation", "leak"]),
        ({"steady": 75, "leak": 4}, ["too_large", "leak"]),
        ({"steady": 15, "leak": 64, "request": 100}, ["too_large", "leak"]),
        ({"steady": 19, "others": 60}, ["neighbour"]),
        ({"steady": 74, "others": 5}, ["too_large"]),
        ({"steady": 19, "others": 60, "request": 70}, ["too_large"]),
        ({"steady": 3, "leak": 52, "others": 24}, ["leak"]),
        ({"steady": 20, "free": 60}, ["limit"]),
        ({"steady": 10, "unused": 10, "others": 30, "free": 30}, ["limit"]),
        ({"steady": 4, "leak": 16, "free": 60}, ["leak"]),
    ],
)
def test_the_causes_of_an_out_of_memory_are_weighed(tmp_path, situation, expected):
    full_gpu(**situation).write(tmp_path, status=1)
    assert kinds(tmp_path) == expected


def test_one_leak_is_one_finding_with_its_whole_rate(tmp_path):
    capture = Capture()
    host = capture.space("host")
    keep = ("keep", "/project/app.py", 3)
    for step in range(1, 100):
        host.change(step * 100 * MS, capture.stack(keep, ("main", "/project/app.py", step)), MIB)
    capture.write(tmp_path)
    (finding,) = read_report(tmp_path)["findings"]
    assert (finding["kind"], finding["space"], finding["pid"]) == ("leak", "host", 100)
    assert finding["bytes"] == pytest.approx(99 * MIB, abs=MIB)
    assert "by 10.0 MiB a second" in finding["text"]
    assert finding["stack"][0]["function"] == "keep"


def test_two_leaks_through_one_wrapper_stay_two(tmp_path):
    capture = Capture()
    host = capture.space("host")
    for step in range(1, 100):
        for caller, size in (("small", MIB), ("large", 3 * MIB)):
            stack = capture.stack(("wrap", "/project/app.py", 1), (caller, "/project/app.py", 2))
            host.change(step * 100 * MS, stack, size)
    capture.write(tmp_path)
    found = [(f["stack"][1]["function"], f["bytes"]) for f in read_report(tmp_path)["findings"]]
    assert found == [("large", 297 * MIB), ("small", 99 * MIB)]


def test_a_leak_in_malloc_and_in_mappings_is_their_sum(tmp_path):
    capture = Capture()
    spaces = {capture.space("host"): MIB, capture.space("mmap"): 4 * MIB}
    for step in range(1, 100):
        for space, size in spaces.items():
            space.change(step * 100 * MS, capture.line("keep"), size)
    capture.write(tmp_path)
    (finding,) = read_report(tmp_path)["findings"]
    assert (finding["space"], finding["bytes"]) == ("mmap", 99 * 5 * MIB)
    assert "by 50.0 MiB a second" in finding["text"]


def test_a_gate_on_findings_needs_something_to_go_by(tmp_path):
    Capture(host_mode=2).write(tmp_path / "untracked")
    failed = Capture()
    failed.gpu().change(SECOND, failed.line("load"), MIB)
    failed.write(tmp_path / "failed", status=1)
    assert gpumemtrace("check", tmp_path / "untracked", "--fail-on", "leak").returncode == 2
    assert gpumemtrace("check", tmp_path / "failed", "--fail-on", "unfreed").returncode == 2


def test_a_pool_that_a_leak_grows_is_no_second_finding(tmp_path):
    capture = Capture()
    device, pool, main = capture.gpu(), capture.space("pool", 0, "arena"), ("main", "/p/a.py", 9)
    for step in range(1, 100):
        device.change(step * 100 * MS, capture.stack("libarena.so", main), 2 * MIB)
        pool.change(step * 100 * MS, capture.stack(main), 2 * MIB)
    capture.write(tmp_path, status=1)
    assert [finding["space"] for finding in read_report(tmp_path)["findings"]] == ["pool:arena"]


def test_every_format_leads_with_the_cause(tmp_path):
    training_run().write(tmp_path, status=1)
    assert kinds(tmp_path) == ["fragmentation", "error"]
    title = "Out of GPU memory, because of fragmentation"
    assert read_report(tmp_path)["findings"][0]["text"].startswith(title)
    assert text_report(tmp_path).split("\n\n")[1].startswith(title)
    assert gpumemtrace("top", tmp_path).stdout.splitlines()[1].startswith(title)


def test_ranks_with_one_fault_share_a_finding_in_the_text(tmp_path):
    for rank in range(8):
        full_gpu(100 + rank, steady=79, rank=rank).write(tmp_path, status=1)
    assert kinds(tmp_path) == ["too_large"] * 8
    assert "and 7 more processes)" in section(text_report(tmp_path), "Out of GPU memory")


def crowded_process(pid, gpus):
    capture = training_run(pid, rank=pid)
    for ordinal in range(1, gpus):
        device = capture.gpu(ordinal, f"GPU-{ordinal}")
        for line in range(20):
            device.change(SECOND, capture.line("a_long_name_" * 12 + str(line)), GIB)
    for number in range(12):
        capture.add("note", text=f"Note {number}. " + "It goes on and on. " * 9)
    return capture


@pytest.mark.parametrize(("ranks", "gpus"), [(1, 1), (8, 1), (1, 8), (16, 64)])
def test_the_exit_report_fits_and_keeps_what_matters(tmp_path, ranks, gpus):
    for rank in range(1, ranks + 1):
        crowded_process(rank, gpus).write(tmp_path, status=1)
    text = gpumemtrace("exit-report", tmp_path, "run").stderr
    assert len(text.splitlines()) <= 50
    for part in ("because of fragmentation", "torch cache, unused", "60%", "Probe", "More:"):
        assert part in text
    assert "Kernels" in (tmp_path / "report.txt").read_text()


def test_a_killed_process_is_marked_in_each_section(tmp_path):
    full_gpu(steady=10, leak=64).write(tmp_path, status=None)
    text = text_report(tmp_path)
    for heading in ("Out of GPU memory", "GPU 0", "Held at the peak", "Probe"):
        assert "(possibly stale)" in section(text, heading)
    assert "(possibly stale)" in gpumemtrace("top", tmp_path).stdout


@pytest.mark.parametrize(
    ("wanted", "ending", "filters", "status"),
    [
        ("leak", {}, [], 1),
        ("churn, Leak", {}, [], 1),
        ("churn,error", {}, [], 0),
        ("leak", {}, ["--ignore", "keep"], 0),
        ("leak", {"status": None}, [], 1),
        ("churn", {"status": None}, [], 2),
        ("leaks", {}, [], 2),
        ("", {}, [], 2),
        ("leak", {}, ["--since", "1s"], 2),
    ],
)
def test_check_can_fail_on_findings(tmp_path, wanted, ending, filters, status):
    capture = Capture()
    host = capture.space("host")
    for step in range(1, 100):
        host.change(step * 100 * MS, capture.line("keep"), MIB)
    capture.write(tmp_path, **ending)
    result = gpumemtrace("check", tmp_path, "--fail-on", wanted, *filters)
    assert result.returncode == status, result.stderr
    assert ("keep (app.py:7)" in result.stdout) == (status == 1)
