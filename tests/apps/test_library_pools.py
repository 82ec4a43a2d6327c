"""Real libraries with pools: CuPy's, which we see into, and some that we cannot."""

import pytest
from applications import PROGRAMS, fill_redis, installed
from scenarios.compare import shares
from sim.simulator import SIM
from support.answers import first_row
from support.harness import (
    CACHE,
    MIB,
    find_space,
    gpumemtrace,
    text_report,
    total,
)
from torch.pytorch import PYTHON, gpu_process, marked_line, printed, run_python

ARRAYS = PROGRAMS / "arrays.py"


def run_cupy(folder, use, **options):
    env = {"GPUSIM_CAPACITY": "1G", "GPUSIM_DEVICES": 2, "CUPY_CACHE_DIR": folder}
    return run_python(folder, ARRAYS, use, env=env, **options)


@pytest.mark.parametrize("use", ["threads", "managed"])
def test_cupys_arrays_match_its_counters(tmp_path, use):
    run = run_cupy(tmp_path, use)
    process, truth = gpu_process(run), printed(run)
    arrays = find_space(process, "pool", 0, "cupy")
    assert (arrays["live_bytes"], arrays["reserved_bytes"]) == (truth["used"], truth["total"])
    assert (arrays["allocations"], truth["own"]) == (1000, 500)
    end = process["devices"][0]["at_end"]
    if use == "managed":
        end = {"breakdown": find_space(process, "managed")["breakdown_at_end"]}
    assert shares(end)["cupy arrays"] == truth["used"]
    assert shares(end)["cupy cache, unused"] == truth["total"] - truth["used"]
    assert (process["notes"], run.report["findings"]) == ([], [])


@pytest.mark.parametrize("cause", ["leak", "limit", "fragmentation", "too_large"])
def test_cupy_is_told_why_it_ran_out(tmp_path, cause):
    run = run_cupy(tmp_path, cause, status=1)
    (oom,) = gpu_process(run)["ooms"]
    assert (oom["pool"], oom["recovered"]) == ("cupy", False)
    assert oom["device"] == (cause == "too_large")
    assert cause == "leak" or oom["live_bytes"] == printed(run)["used"]
    (finding,) = run.report["findings"]
    assert finding["kind"] == cause
    assert f"arrays.py:{marked_line(ARRAYS, cause)})" in finding["text"]


def run_script(profile, folder, text, **settings):
    (script := folder / "tables.py").write_text(text)
    env = {"ARROW_DEFAULT_MEMORY_POOL": None, **settings.pop("env", {})}
    return profile(installed(PYTHON), script, env=env, **settings)


def check_opaque(run, name, least_bytes):
    (finding,) = run.report["findings"]
    assert finding["kind"] == "opaque_pool"
    assert name in finding["text"]
    assert least_bytes <= finding["bytes"] < 1.5 * least_bytes
    assert first_row(text_report(run.directory)).endswith(f"{name} (opaque)")


ARROW = """
import time, pyarrow
def first(): return pyarrow.repeat(pyarrow.scalar(7), 1 << 17)
def largest(): return pyarrow.repeat(pyarrow.scalar(7), 150 << 17)
kept = first(), largest()
print(pyarrow.total_allocated_bytes())
time.sleep(1)
"""


@pytest.mark.parametrize("allocator", ["mimalloc", "jemalloc"])
def test_arrows_pool_is_named(profile, tmp_path, allocator):
    run = run_script(profile, tmp_path, ARROW, env={"ARROW_DEFAULT_MEMORY_POOL": allocator})
    check_opaque(run, "Arrow's own pool", int(run.stdout))


def test_bypass_shows_the_lines_behind_arrows_pool(profile, tmp_path):
    run = run_script(profile, tmp_path, ARROW, pools="bypass")
    assert run.report["findings"] == []
    for function, mib in {"first": 1, "largest": 150}.items():
        held = total(run.space("host"), function, "bytes_at_peak")
        assert held == pytest.approx(mib * MIB, abs=MIB / 4)


def test_arrows_pool_is_not_blamed_for_another_spike(profile, tmp_path):
    text = """
import mmap, pyarrow
kept = pyarrow.array(range(1000))
mmap.mmap(-1, 300 << 20, flags=mmap.MAP_PRIVATE | mmap.MAP_POPULATE).close()
"""
    assert run_script(profile, tmp_path, text).report["findings"] == []


def test_the_pool_of_polars_is_named(profile, tmp_path):
    text = "import time, polars\nkept = polars.int_range(150 << 17, eager=True)\ntime.sleep(1)"
    check_opaque(run_script(profile, tmp_path, text), "polars' own pool", 150 * MIB)


def test_a_host_budget_does_not_pass_on_redis(tmp_path):
    run = fill_redis(tmp_path, installed(CACHE / "redis" / "bin" / "redis-server"), 500_000)
    check_opaque(run, "Redis's own jemalloc", 500_000 * 250)
    result = gpumemtrace("check", run.directory, "--max-peak", "host=50MiB")
    assert result.returncode == 2
    assert "Redis's own jemalloc" in result.stderr


# Each loads NVIDIA's libraries by name, and uses the GPU only if it finds them all.
STAND_INS = {
    "libcudart.so.13": SIM / "libcudart_torch.so",
    "libcudart.so.12": SIM / "cuda12" / "libcudart.so.12",
    **dict.fromkeys(
        [
            "libcublas.so.12",
            "libcublasLt.so.12",
            "libcufft.so.11",
            "libcusolver.so.11",
            "libcusparse.so.12",
            "libcudnn.so.9",
        ],
        SIM / "cuda12" / "libcublas.so.12",
    ),
}


@pytest.mark.parametrize(
    ("framework", "pool"), [("jax", "XLA's own pool"), ("tensorflow", "TensorFlow's own pool")]
)
def test_bypass_shows_the_lines_behind_a_frameworks_pool(profile, tmp_path, framework, pool):
    for name, target in STAND_INS.items():
        (tmp_path / name).symlink_to(target)
    env = {
        "LD_LIBRARY_PATH": f"{tmp_path}:{SIM}",
        "GPUSIM_DEVICES": 1,
        "JAX_SKIP_CUDA_CONSTRAINTS_CHECK": 1,
    }
    command = (
        installed(CACHE / "frameworks" / "bin" / "python"),
        PROGRAMS / "frameworks.py",
        framework,
    )
    kept = profile(*command, env=env, host="off")
    (finding,) = kept.report["findings"]
    assert (finding["kind"], finding["space"]) == ("opaque_pool", "device:0")
    assert f"in {pool}" in finding["text"]
    assert finding["bytes"] > 8 << 30

    bypassed = profile(*command, env=env, host="off", pools="bypass")
    assert bypassed.report["findings"] == []
    device = find_space(gpu_process(bypassed), "device", 0)
    for function, mib in {"weights": 10, "batch": 20}.items():
        assert total(device, function, "live_bytes") == pytest.approx(mib * MIB, abs=MIB / 4)
    assert device["peak_bytes"] < 32 * MIB
