"""pprof, folded, events and prometheus, read by their real readers."""

import html
import json
import os
import re
from collections import Counter
from pathlib import Path

import pytest
from support.captures import forked_job
from support.formats import (
    AT_END,
    AT_OOM,
    AT_PEAK,
    AWKWARD_BYTES,
    AWKWARD_FILE_SHOWN,
    AWKWARD_FUNCTION_SHOWN,
    AWKWARD_IN_JSON,
    AWKWARD_POOL_BYTES,
    AWKWARD_SHOWN,
    IN_ALL,
    LEAK,
    PASSES,
    STEPS,
    awkward_function_run,
    awkward_run,
    export,
    in_bytes,
    train,
    train_until_full,
)
from support.harness import MIB, execute, gpumemtrace, program
from support.tools import reader

PROGRAMS = Path(__file__).parent / "programs"
FLAMEGRAPH = ("flamegraph.pl", "/usr/share/perl5/Devel/NYTProf/flamegraph.pl")


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return train(tmp_path_factory.mktemp("training"), gpu={"context_bytes": "400M"})


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    return awkward_run(tmp_path_factory.mktemp("awkward"))


def read_events(directory, *filters):
    path, _ = export(directory, "events", *filters)
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def second_step_ns(run):
    return read_events(run.directory, "--scope", "forward")[16]["time_ns"]


def seconds(time_ns):
    return f"{time_ns / 1e9:.9f}"


def pprof(directory, options=(), *arguments):
    path, _ = export(directory, "pprof", *options)
    result = execute(reader("go"), "tool", "pprof", *arguments, path, env={"HOME": path.parent})
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def flat(directory, options=(), *arguments):
    top = pprof(directory, options, "-top", "-unit=B", "-nodefraction=0", *arguments)
    rows = re.findall(r"^ *(-?\d+)B? +\S+% +\S+% +\S+ +\S+% +(.*)$", top, re.MULTILINE)
    return {name: int(value) for value, name in rows if int(value)}


@pytest.mark.parametrize(
    ("options", "arguments", "expected"),
    [
        ((), (), AT_PEAK),
        (("--at", "end"), (), AT_END),
        ((), ("-inuse_space",), AT_END),
        ((), ("-alloc_space",), IN_ALL),
        (("--top", "1"), (), {"make_optimizer": AT_PEAK["make_optimizer"]}),
        (("--at", "end", "--ignore", "train_step"), (), AT_END | {"keep_for_logging": 0}),
        (("--space", "pinned"), (), {"main": 48}),
    ],
)
def test_pprof_gives_each_function_its_bytes(run, options, arguments, expected):
    expected = {name: size for name, size in in_bytes(expected).items() if size}
    assert flat(run.directory, options, *arguments) == expected


def test_pprof_has_counts_labels_and_growth(run):
    assert flat(run.directory, (), "-alloc_objects")["attention"] == 8 * STEPS
    tags = pprof(run.directory, (), "-tags")
    assert "device:0" in tags
    assert str(run.ledger["pid"]) in tags
    since = ("--since", seconds(second_step_ns(run) - 2))
    assert flat(run.directory, since) == {"keep_for_logging": (STEPS - 1) * LEAK * MIB}


def test_pprof_keeps_text_and_falls_back_to_host_memory(awkward):
    assert flat(awkward)["allocate"] == AWKWARD_BYTES
    raw = pprof(awkward, ("--space", "pool"), "-raw")
    assert f"space:[pool:{AWKWARD_SHOWN}]" in raw
    assert AWKWARD_FILE_SHOWN in raw


def folded_leaves(path):
    leaves = Counter()
    for line in path.read_text(encoding="utf-8").splitlines():
        stack, size = line.rsplit(" ", 1)
        leaves[stack.split(";")[-1].split(" (")[0]] += int(size)
    return leaves


def flame_titles(path):
    drawn = execute("perl", reader(*FLAMEGRAPH), "--countname=B", path)
    assert (drawn.returncode, drawn.stderr) == (0, "")
    titles = re.findall(r"<title>(.*?) \(([\d,]+) B, ", drawn.stdout)
    return {html.unescape(name): int(size.replace(",", "")) for name, size in titles}


def test_folded_is_the_peak_unless_another_moment_is_asked(run, tmp_path):
    assert folded_leaves(export(run.directory, "folded")[0]) == in_bytes(AT_PEAK)
    assert folded_leaves(export(run.directory, "folded", "--at", "end")[0]) == in_bytes(AT_END)
    full = train_until_full(tmp_path)
    assert folded_leaves(export(full.directory, "folded", "--at", "oom")[0]) == in_bytes(AT_OOM)


def test_flamegraph_pl_draws_folded(run):
    titles = flame_titles(export(run.directory, "folded")[0])
    assert titles["all"] == run.ledger["spaces"]["device:0"]["peak_bytes"]
    (attention,) = (size for name, size in titles.items() if name.startswith("attention ("))
    assert attention == AT_PEAK["attention"] * MIB


def test_folded_keeps_separators_and_newlines_inside_frames(awkward):
    path, _ = export(awkward, "folded", "--space", "pool", "--space", "host")
    pool = "pool:" + AWKWARD_SHOWN.replace(";", "\\x3b")
    (line,) = (line for line in path.read_text(encoding="utf-8").splitlines() if pool in line)
    space, _main, leaf = line.split(";")
    file = AWKWARD_FILE_SHOWN.replace(";", "\\x3b")
    assert (space, leaf) == (pool, f"allocate ({file}:4) {AWKWARD_POOL_BYTES}")
    # flamegraph.pl turns angle brackets into round ones.
    assert flame_titles(path)[pool.replace("<", "(").replace(">", ")")] == AWKWARD_POOL_BYTES


def test_folded_accounts_for_sites_that_are_not_on_record(profile):
    many = profile(program(PROGRAMS / "many_sites.c"), 3000, 300)
    timeline = many.space("host")["timeline"]
    middle_ns, _ = timeline[len(timeline) // 2]
    path, _ = export(many.directory, "folded", "--at", seconds(middle_ns))
    leaves = folded_leaves(path)
    # 3,000 blocks of 1 to 4,096 bytes.
    assert leaves["smaller sites"] > 0
    assert sum(leaves.values()) == pytest.approx(3000 * 2048, rel=0.1)


def test_events_replay_to_the_simulators_ledger(run):
    events = read_events(run.directory, "--space", "device")
    live, peak = {}, 0
    for event in events:
        if event["action"] == "Alloc":
            live[event["address"]] = event["bytes"]
        else:
            assert (event["action"], event["bytes"]) == ("Free", live.pop(event["address"]))
        peak = max(peak, sum(live.values()))
    ledger = run.ledger["spaces"]["device:0"]
    assert (peak, sum(live.values())) == (ledger["peak_bytes"], ledger["live_bytes"])
    assert len(events) == ledger["allocations"] + ledger["frees"]
    assert [event["time_ns"] for event in events] == sorted(event["time_ns"] for event in events)
    pid = run.ledger["pid"]
    assert {(e["pid"], e["thread"], e["kind"], e["device"]) for e in events} == {
        (pid, pid, "device", 0)
    }


def test_events_follow_the_filters(run):
    def calls(*filters):
        events = read_events(run.directory, *filters)
        return Counter((e["action"], e["stack"][0]["function"], e["scope"]) for e in events)

    assert calls("--scope", "backward") == {
        ("Alloc", "backward", "step/backward"): 8 * STEPS,
        ("Free", "backward", "step/backward"): 16 * STEPS,
    }
    later = calls("--since", seconds(second_step_ns(run) - 2), "--at", "peak", "--space", "device")
    assert later["Alloc", "attention", "step/forward"] == 8 * (STEPS - 1)
    assert later["Alloc", "backward", "step/backward"] == 8 * (STEPS - 2) + 1
    assert not any("attention" in call for call in calls("--ignore", "attention"))


def test_events_say_why_there_are_none(run):
    path, warnings = export(run.directory, "events", "--space", "host")
    assert path.read_text() == ""
    assert "GPUMEMTRACE_EVENTS=all" in warnings


def test_events_keep_text(awkward):
    events = {event["bytes"]: event for event in read_events(awkward)}
    assert events[AWKWARD_POOL_BYTES]["pool"] == AWKWARD_IN_JSON
    assert events[AWKWARD_BYTES]["scope"] == f"{AWKWARD_IN_JSON}/straddling"
    assert events[AWKWARD_BYTES]["stack"][0]["file"].endswith('<b>a; "b"\n\ufffd.c')


def read_metrics(directory):
    """{(name, labels but those of the process): value}, once promtool has accepted them."""
    text = export(directory, "prometheus")[0].read_text(encoding="utf-8")
    checked = execute(reader("promtool"), "check", "metrics", input=text)
    assert (checked.returncode, checked.stdout + checked.stderr) == (0, "")
    samples = re.findall(r"^gpumemtrace_(\w+)\{(.*)\} (-?\d+)$", text, re.MULTILINE)
    assert len({sample[:2] for sample in samples}) == len(samples), "a series is repeated"
    process = r'^pid="\d+"(,rank="\d+")?,host="[^"]*",?'
    return {(name, re.sub(process, "", labels)): int(value) for name, labels, value in samples}


def test_prometheus_equals_the_simulators_ledger(run):
    metrics = read_metrics(run.directory)
    for name, value in run.ledger["spaces"]["device:0"].items():
        assert name == "sites" or metrics[name, 'kind="device",device="0"'] == value
    for name, value in run.ledger["probe"].items():
        assert name == "vram_free_bytes" or metrics[name, ""] == value
    assert metrics["breakdown_bytes", 'device="0",owner="libnccl"'] == 512 * MIB
    assert metrics["breakdown_bytes", 'device="0",owner="CUDA context"'] == 400 * MIB
    assert metrics["ended", ""] == 1


def test_prometheus_has_resident_memory(tmp_path):
    read_metrics(forked_job(tmp_path / "job"))
    text = export(tmp_path / "job", "prometheus")[0].read_text()
    for line in (
        f'resident_bytes{{pid="101",host="node"}} {400 * MIB}',
        f'host_peak_bytes{{host="node"}} {1000 * MIB}',
        f'host_limit_bytes{{host="node"}} {2048 * MIB}',
        f'host_breakdown_bytes{{host="node",owner="copied since the fork"}} {600 * MIB}',
    ):
        assert f"gpumemtrace_{line}\n" in text


def test_prometheus_keeps_text_and_leaves_out_what_is_unknown(awkward):
    metrics = read_metrics(awkward)
    quoted = AWKWARD_SHOWN.replace("\\", "\\\\").replace('"', '\\"')
    assert metrics["live_bytes", f'kind="pool",pool="{quoted}"'] == AWKWARD_POOL_BYTES
    assert ("vram_free_bytes", "") not in metrics


def test_prometheus_has_one_series_for_a_pid_with_several_images(profile):
    run = profile("sh", "-c", f"exec {program(PROGRAMS / 'awkward.c')} last", env={"RANK": 3})
    assert (
        read_metrics(run.directory)["live_bytes", 'kind="pool",pool="last"'] == AWKWARD_POOL_BYTES
    )
    assert ',rank="3",' in export(run.directory, "prometheus")[0].read_text()


def test_prometheus_replaces_its_file_in_one_step(run, tmp_path):
    path = tmp_path / "job.prom"
    path.write_text("earlier")
    with path.open() as collector:
        result = gpumemtrace("report", "--format", "prometheus", "-o", path, run.directory)
        assert (result.returncode, collector.read()) == (0, "earlier")
    assert "gpumemtrace_peak_bytes" in path.read_text()
    assert os.listdir(tmp_path) == ["job.prom"]


@pytest.mark.parametrize("name", ["pprof", "folded", "perfetto", "prometheus"])
def test_estimates_are_said_to_be_so(profile, name):
    run = profile(program(PROGRAMS / "awkward.c"), "label", host="sampled", sample="4k")
    assert "host are estimated from samples" in export(run.directory, name)[1]


def test_a_functions_name_stays_text(profile):
    directory = awkward_function_run(profile)
    assert folded_leaves(export(directory, "folded")[0]).most_common(1)[0][0] == (
        AWKWARD_FUNCTION_SHOWN.replace(";", "\\x3b")
    )
    assert f"{AWKWARD_FUNCTION_SHOWN} <string>:2" in pprof(directory, (), "-raw")


@pytest.mark.parametrize(
    ("name", "option", "value"),
    [
        ("prometheus", "--scope", "step"),
        ("prometheus", "--at", "end"),
        ("prometheus", "--ignore", "main"),
        ("perfetto", "--since", "0"),
        ("events", "--top", "1"),
    ],
)
def test_a_filter_that_does_not_apply_is_pointed_out(run, name, option, value):
    assert f"{option} has no effect on {name}" in export(run.directory, name, option, value)[1]


def test_a_scope_narrows_the_sites_between_since_and_at(run):
    second_step = ("--since", seconds(second_step_ns(run) - 2))
    until_first_gradient = {"backward": (8 * (STEPS - 1) + 1) * 128}
    for options, mebibytes in [
        (("--scope", "forward"), {name: STEPS * size for name, size in PASSES.items()}),
        (("--scope", "forward", *second_step), {n: (STEPS - 1) * s for n, s in PASSES.items()}),
        (("--scope", "backward", "--at", "peak"), until_first_gradient),
    ]:
        expected = in_bytes(mebibytes)
        assert flat(run.directory, options) == expected
        assert folded_leaves(export(run.directory, "folded", *options)[0]) == expected
        (process,) = json.loads(export(run.directory, "json", *options)[0].read_text())["processes"]
        (device,) = (space for space in process["spaces"] if space["kind"] == "device")
        assert device["bytes_in_scope"] == sum(expected.values())
    text = export(run.directory, "text", "--scope", "backward", "--at", "peak")[0].read_text()
    assert 'Allocated, in "backward", until the peak, GPU 0: 2.1 GiB in all' in text


def test_a_scope_of_a_space_without_a_log_is_pointed_out(run):
    path, warnings = export(run.directory, "folded", "--scope", "step", "--space", "host")
    assert path.read_text() == ""
    assert "the event log, which does not cover host" in warnings
