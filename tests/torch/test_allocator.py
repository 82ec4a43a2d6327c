"""PyTorch's allocator at random, out of memory, and in the forms that report no tensors."""

import pytest
from pytorch import (
    CONFIGURATIONS,
    PROGRAMS,
    gpu_process,
    marked_line,
    only_ledger,
    printed,
    run_python,
    sites_at,
)
from support.harness import find_space


@pytest.mark.parametrize("allocator", CONFIGURATIONS)
def test_random_allocations(tmp_path, allocator):
    run = run_python(tmp_path, PROGRAMS / "random_steps.py", allocator=allocator)
    process = gpu_process(run)
    for device, truth in enumerate(printed(run)["devices"]):
        tensors = find_space(process, "pool", device, "torch")
        assert tensors["peak_bytes"] == truth["peak"]
        assert tensors["allocations"] == truth["allocations"]
        assert find_space(process, "device", device)["peak_bytes"] == truth["peak_reserved"]


@pytest.mark.parametrize("allocator", CONFIGURATIONS)
@pytest.mark.parametrize(("capacity", "fraction"), [("512M", 1), ("2G", 0.25)])
def test_out_of_memory(tmp_path, allocator, capacity, fraction):
    script = PROGRAMS / "fragment.py"
    options = {"allocator": allocator, "env": {"GPUSIM_CAPACITY": capacity}, "report": "stderr"}
    run = run_python(tmp_path, script, str(fraction), status=1, **options)
    process, truth = gpu_process(run), printed(run)
    (oom,) = process["ooms"]
    assert oom["pool"] == "torch"
    assert process["probe"]["oom_total"] == len(only_ledger(tmp_path)["ooms"])
    assert not oom["recovered"]
    assert oom["requested_bytes"] == truth["requested"]
    assert oom["live_bytes"] == truth["live"]
    assert oom["reserved_bytes"] == truth["reserved"]
    assert oom["largest_gap_bytes"] == truth["gap"]
    assert oom["free_bytes"] == truth["free"]
    shares = {share["owner"]: share["bytes"] for share in oom["breakdown"]}
    assert shares["torch tensors"] == truth["live"]
    assert shares["torch cache, unused"] == truth["reserved"] - truth["live"]
    report = (run.directory / "report.txt").read_text()
    assert "largest gap" in report
    assert f"fragment.py:{marked_line(script, 'too large')}" in report


@pytest.mark.parametrize(
    "env",
    [
        {"PYTORCH_CUDA_ALLOC_CONF": "backend:cudaMallocAsync"},
        {"PYTORCH_NO_CUDA_MEMORY_CACHING": 1},
    ],
    ids=["async", "uncached"],
)
def test_other_allocators_fall_back_to_segments(tmp_path, env):
    run = run_python(tmp_path, PROGRAMS / "no_caching.py", env=env, report="stderr")
    process, truth = gpu_process(run), printed(run)
    assert find_space(process, "device", 0)["peak_bytes"] == truth["bytes"]
    assert not any(space["pool"] for space in process["spaces"])
    assert "reported no tensor" in truth["error"]
    assert "PyTorch reported no tensors" in run.stderr


def test_profiler_graphs_compile_deep_modules_and_scopes(tmp_path):
    script = PROGRAMS / "features.py"
    run = run_python(tmp_path, script)
    process, truth = gpu_process(run), printed(run)
    assert (truth["profiler_device"], truth["profiler_host"]) == (4096, 12345)
    assert truth["profiler_ooms"] == 1
    assert truth["scope_increase"] == truth["increase"]
    tensors = find_space(process, "pool", pool="torch")
    assert tensors["total_bytes"] == truth["total"]
    assert find_space(process, "device", 0)["peak_bytes"] == truth["peak_reserved"]
    assert [site["total_bytes"] for site in sites_at(tensors, script, "nested")] == [
        truth["nested"]
    ]
    gradients = [site for site in tensors["sites"] if site["category"] == "gradient"]
    assert sum(site["bytes_at_peak"] for site in gradients) == truth["compiled_gradient"]
    oom = process["ooms"][-1]
    assert (oom["pool"], oom["scope"]) == ("torch", "backward")
    assert any("SliceBackward0::apply" in (frame["function"] or "") for frame in oom["stack"])


def test_budgets_count_tensors_and_not_cache(tmp_path):
    plugins = ["-p", "gpumemtrace.pytest_plugin", "-p", "no:cacheprovider"]
    run = run_python(
        tmp_path, "-m", "pytest", *plugins, "--noconftest", PROGRAMS / "budgets.py", status=1
    )
    assert "1 failed, 2 passed" in run.stdout
    assert "pool:torch rose by 32.0 MiB" in run.stdout
    inner, outer = (marked_line(PROGRAMS / "budgets.py", mark) for mark in ("tensor", "too large"))
    test = "test_cached_memory_does_count"
    assert f"32.0 MiB  tensor (budgets.py:{inner}) < {test} (budgets.py:{outer})\n" in run.stdout


def test_a_segment_that_cannot_grow_is_one_failed_request_and_no_peak(tmp_path):
    machine = {"GPUSIM_PROFILE": "realistic", "GPUSIM_CAPACITY": "8G"}
    script = PROGRAMS / "cannot_grow.py"
    run = run_python(
        tmp_path, script, allocator="expandable_segments:True", env=machine, report="stderr"
    )
    process = gpu_process(run)
    assert find_space(process, "device", 0)["peak_bytes"] == printed(run)["peak_reserved"]
    (oom,) = process["ooms"]
    assert (oom["pool"], oom["recovered"]) == ("torch", False)
    assert oom["free_bytes"] == only_ledger(tmp_path)["devices"][0]["free_bytes"]
    assert "asked for 9.0 GiB" in run.stderr
    assert "Also on record" not in run.stderr
