"""All that a process costs a GPU, and what several cost it together."""

import subprocess

import pytest
from sim.simulator import SIM
from support.harness import (
    MIB,
    TESTS,
    environment,
    gpumemtrace,
    preloaded,
    read_report,
    text_report,
)
from support.steps import step_line, steps_program, take_steps

COSTS = {"context_bytes": "300M", "module_bytes": "40M", "kernel_bytes": "8M"}


def check(run, budget, *filters):
    return gpumemtrace("check", run.directory, "--max-peak", budget, *filters)


def assert_footprint(run, size, name="gpu"):
    assert check(run, f"{name}={size}").returncode == 0
    assert check(run, f"{name}={size - 1}").returncode == 1


@pytest.mark.parametrize(
    ("steps", "mib"),
    [
        ("", 300),
        ("weights=10 launch release", 358),
        ("weights=10 release launch", 348),
        ("weights=100 release launch", 400),
        ("weights=100 release create weights=2 destroy", 602),
        ("weights=100 reset gpu=0 weights=10", 400),
        ("weights=100 churn=3000 release", 401),
    ],
)
def test_the_footprint_peaks_whenever_its_sum_does(tmp_path, steps, mib):
    run = take_steps(tmp_path, steps, gpu={**COSTS, "other_bytes": "2G"})
    assert_footprint(run, mib * MIB)
    assert run.report["devices"][0]["peak_used_bytes"] == mib * MIB


@pytest.mark.parametrize(
    ("steps", "moment"),
    [
        ("launch pooled=5 weights=101 release", "usage_at_peak"),
        ("pooled=70 release weights=9", "usage"),
    ],
)
def test_caches_rounding_and_hidden_costs_count_and_neighbours_do_not(tmp_path, steps, moment):
    run = take_steps(tmp_path, steps, gpu={"profile": "realistic", "hidden_bytes": "24M"})
    usage = run.ledger["devices"][0][moment]
    assert usage["hidden"] and usage["pools"] and usage["rounding"]
    assert_footprint(run, sum(usage.values()) - usage["other_processes"])


def test_a_neighbour_that_grows_is_not_charged(tmp_path):
    machine = {**COSTS, "other_bytes": "1G", "other_growth": "1G"}
    run = take_steps(tmp_path, "weights=10 settle weights=10 settle weights=10", gpu=machine)
    assert_footprint(run, 330 * MIB)


def test_each_gpu_has_the_budget_to_itself(tmp_path):
    run = take_steps(tmp_path, "gpu=1 weights=50", gpu=COSTS)
    assert_footprint(run, 300 * MIB, "gpu:0")
    assert_footprint(run, 350 * MIB)
    assert step_line("weights") in check(run, "gpu=320MiB").stdout
    assert check(run, "gpu:2=1T").returncode == 2
    assert check(run, "gpu=1T", "--ignore", "weights").returncode == 2
    assert gpumemtrace("check", run.directory, "--max-live", "gpu=1T").returncode == 2


@pytest.mark.parametrize("options", [{"poll": "off"}, {"gpu": {**COSTS, "nvml": "broken"}}])
def test_an_unmeasured_context_cannot_pass(tmp_path, options):
    run = take_steps(tmp_path, "weights=10", **{"gpu": COSTS, **options})
    assert check(run, "gpu=1T").returncode == 2
    assert "at least 10.0 MiB" in check(run, "gpu=9MiB").stdout
    assert run.report["devices"][0]["peak_used_bytes"] is None


def test_a_capture_from_before_footprints_cannot_pass():
    assert gpumemtrace("check", TESTS / "samples/v1", "--max-peak", "gpu=1T").returncode == 2


@pytest.mark.parametrize(
    ("steps", "machine"),
    [("weights=10 release", {"nvml": "no-processes"}), ("weights=10 reset", {})],
)
def test_memory_of_no_known_owner_leaves_the_verdict_open(tmp_path, steps, machine):
    run = take_steps(tmp_path, steps, gpu={**COSTS, "hidden_bytes": "24M", **machine})
    verdicts = [check(run, f"gpu={mib}MiB").returncode for mib in (309, 310, 333, 334)]
    assert verdicts == [1, 2, 2, 0]


@pytest.mark.parametrize(
    ("first", "second", "blocks_mib", "used_mib"),
    [
        ("weights=512 meet", "weights=256 launch meet", 768, 1416),
        ("weights=512 meet", "gpu=1 weights=256 meet", 512, 1112),
        ("weights=512 release meet", "weights=256 meet", 512, 856),
    ],
)
def test_a_shared_gpus_peak_includes_contexts(tmp_path, first, second, blocks_mib, used_mib):
    machine = {f"GPUSIM_{name.upper()}": size for name, size in COSTS.items()}
    variables = preloaded(tmp_path, {"LD_LIBRARY_PATH": SIM, **machine}, run_id="shared")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "env": environment(variables)}
    with subprocess.Popen([steps_program(), *first.split()], **pipes) as one:
        one.stdout.readline()
        with subprocess.Popen([steps_program(), *second.split()], **pipes) as other:
            other.stdout.readline()
    shared = read_report(tmp_path)["devices"][0]
    assert shared["peak_bytes"] == blocks_mib * MIB
    assert (shared["peak_used_bytes"], shared["peak_used_is_exact"]) == (used_mib * MIB, True)
    size = f"{used_mib / 1024:.1f} GiB" if used_mib > 1024 else f"{used_mib:.1f} MiB"
    assert f"GPU 0, 2 processes at one instant: peak {size}" in text_report(tmp_path)


def test_a_capture_that_is_written_anew_keeps_footprints_and_resets(tmp_path):
    machine = {"LD_LIBRARY_PATH": SIM, "GPUSIM_CONTEXT_BYTES": "300M", "TMPDIR": tmp_path}
    variables = preloaded(tmp_path / "lost", machine, run_id="moved")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "env": environment(variables)}
    # A refused request saves the capture.
    steps = ["weights=100", "reset", "gpu=1", "weights=20480", "meet"]
    with subprocess.Popen([steps_program(), *steps], **pipes) as program:
        program.stdout.readline()
        (tmp_path / "lost").rename(tmp_path / "elsewhere")
    (refuge,) = tmp_path.glob("gpumemtrace.moved.*")
    assert [gpu["peak_used_bytes"] for gpu in read_report(refuge)["devices"]] == [
        400 * MIB,
        300 * MIB,
    ]
    assert gpumemtrace("check", refuge, "--max-live", "device=99MiB").returncode == 1
