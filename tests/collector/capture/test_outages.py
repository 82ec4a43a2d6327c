"""The event log, when the capture cannot be written for a while."""

import json
import resource
from contextlib import contextmanager
from pathlib import Path

from support.harness import MIB, execute, gpumemtrace, preloaded, program, read_report
from support.life import churned, eventually, held, require_namespaces, started

ON_DEMAND = Path(__file__).parent / "programs" / "on_demand.c"
BACKLOG = 5_000_000  # as the manual says


def ask(process, blocks):
    print(blocks, file=process.stdin, flush=True)
    assert process.stdout.readline() == "done\n"


def only_process(directory):
    (process,) = read_report(directory)["processes"]
    return process


def wait_until_saved(directory, requests):
    def is_saved():
        process = only_process(directory)
        return process["spaces"] and held(process) == 111 * requests

    eventually(is_saved)


def wait_for_failure(process):
    assert any("cannot keep the capture" in line for line in process.stderr)


def resident_pages(process):
    return int(Path(f"/proc/{process.pid}/statm").read_text().split()[1])


def logged(directory, *filters):
    result = gpumemtrace("report", "--format", "events", *filters, directory)
    assert result.returncode == 0
    return [json.loads(line) for line in result.stdout.splitlines()], result.stderr


@contextmanager
def size_limit(process, size):
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))
    yield
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)


def test_a_disk_that_is_full_for_a_while_costs_no_event(tmp_path):
    require_namespaces()
    script = 'mount -t tmpfs -o size=4m none "$0" && exec env "$@"'
    variables = [f"{name}={value}" for name, value in preloaded("run", events="all").items()]
    shell = "unshare", "--map-root-user", "--mount", "sh", "-c", script, tmp_path
    with started(*shell, "-C", tmp_path, *variables, program(ON_DEMAND)) as process:
        ask(process, 1000)
        disk = Path(f"/proc/{process.pid}/cwd")
        wait_until_saved(disk / "run", 1)
        assert execute("dd", "if=/dev/zero", f"of={disk}/filler", "bs=4k").returncode == 1
        ask(process, 2000)
        wait_for_failure(process)
        (disk / "filler").unlink()
        ask(process, 3000)
        wait_until_saved(disk / "run", 3)
        events, warnings = logged(disk / "run")
        assert (len(events), warnings) == (2 * 6000 + 3, "")
        assert only_process(disk / "run")["notes"] == []


def test_a_long_outage_leaves_a_gap_that_is_marked(tmp_path):
    with started(program(ON_DEMAND), env=preloaded(tmp_path, events="all")) as process:
        ask(process, 10)
        wait_until_saved(tmp_path, 1)
        with size_limit(process, 1):
            ask(process, 0)
            wait_for_failure(process)
            ask(process, BACKLOG // 2 + 500)
            ask(process, BACKLOG // 2)
            assert resident_pages(process) < 300 * MIB / 4096
        wait_until_saved(tmp_path, 4)
        eventually(lambda: resident_pages(process) < 100 * MIB / 4096)
        since_ns = only_process(tmp_path)["end_ns"]
        ask(process, 5)
        process.communicate()
    ended = only_process(tmp_path)
    assert ended["complete"] and ended["stale"] == ["events"]
    assert churned(ended) == 10 + BACKLOG + 500 + 5
    (note,) = ended["notes"]
    assert "The event log has gaps" in note

    events, warnings = logged(tmp_path, "--since", f"{since_ns + 1}ns")
    missing = events[0]["missing_before"]
    total = 2 * churned(ended) + 5
    assert len(events) == 11 and BACKLOG // 2 <= missing <= total - BACKLOG - 21 - 11
    assert f"holds {total - missing:,} of {total:,} events" in warnings


def test_the_log_stops_short_of_a_size_limit_and_leaves_room_for_the_figures(tmp_path):
    with started(program(ON_DEMAND), env=preloaded(tmp_path, events="all")) as process:
        ask(process, 0)
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (MIB, MIB))
        ask(process, 100_000)
        wait_for_failure(process)
        process.communicate()
    ended = only_process(tmp_path)
    assert (ended["complete"], churned(ended), ended["stale"]) == (True, 100_000, ["events"])
    events, warnings = logged(tmp_path)
    assert f"holds {len(events):,} of 200,002 events" in warnings and len(events) > 20_000
    assert events[0]["bytes"] == 111 and not any("missing_before" in event for event in events)
