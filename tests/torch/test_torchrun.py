"""Two ranks with DataLoader workers, talking over loopback."""

import json
import re
import socket

from pytorch import PROGRAMS, marked_line, run_python, sites_at
from support.harness import find_space

SCRIPT = PROGRAMS / "ranks.py"


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


def test_one_report_led_by_the_rank_that_ran_out(tmp_path):
    options = ["--nproc-per-node=2", "--master-addr=127.0.0.1", f"--master-port={free_port()}"]
    run = run_python(
        tmp_path,
        *("-m", "torch.distributed.run", *options, "--local-addr=127.0.0.1", SCRIPT),
        env={"GLOO_SOCKET_IFNAME": "lo"},
        status=1,
        host="sampled",
        report="stderr",
    )
    processes = run.report["processes"]
    ranks = {process["rank"]: process for process in processes if process["devices"]}
    truths = [json.loads(line) for line in run.stdout.splitlines()]
    assert sorted(ranks) == [truth["rank"] for truth in truths] == [0, 1]
    for truth in truths:
        rank = ranks[truth["rank"]]
        tensors = find_space(rank, "pool", truth["rank"], "torch")
        assert tensors["peak_bytes"] == truth["peak"]
        assert find_space(rank, "device", truth["rank"])["peak_bytes"] == truth["peak_reserved"]
        wrapped = {site["category"] for site in sites_at(tensors, SCRIPT, "wrap")}
        assert {"parameter", "other"} <= wrapped
        children = [process for process in processes if process["parent_pid"] == rank["pid"]]
        assert sum(child["command"] == rank["command"] for child in children) == 2

    report = (run.directory / "report.txt").read_text()
    assert run.stderr.count(report.splitlines()[0]) == 1
    assert re.search(r"pid +rank.*\n +(\d+)", report)[1] == str(ranks[1]["pid"])
    assert re.search(r"^GPU (\d),", report, re.MULTILINE)[1] == "1"
    assert "Out of memory" in report
    assert f"ranks.py:{marked_line(SCRIPT, 'too large')}" in report
