"""llama.cpp's CUDA build on a small generated model, against the sizes that it logs."""

import re

import pytest
from applications import (
    PROGRAMS,
    check_by_the_ledger,
    check_moment,
    installed,
    run_application,
    with_and_without_a_plant,
)
from scenarios.compare import device_of, shares
from sim.simulator import SIM
from support.harness import CACHE, MIB, execute, total
from support.reports import section
from torch.pytorch import PYTHON

OWNERS = ["libggml-cuda"]
# The function that allocates each buffer of the log.
ALLOCATORS = {
    "model": "llama_model::load_tensors",
    "KV": "llama_kv_cache::llama_kv_cache",
    "compute": "llama_context::sched_reserve",
    "output": "llama_context::output_reserve",
}
# llama.cpp does not log the size of this pool, in which kernels keep their temporaries.
POOL = "ggml_cuda_pool_vmm::alloc"
PROMPT = "A long prompt is decoded as one batch, and the rest a token at a time. " * 2


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "small.gguf"
    written = execute(installed(PYTHON), PROGRAMS / "make_gguf.py", path)
    assert written.returncode == 0, written.stderr
    return path


def complete(folder, model, *arguments, **options):
    return run_application(
        folder,
        CACHE / "llama.cpp" / "bin" / "llama-completion",
        *("--model", model, "--prompt", PROMPT, "--predict", 16, "--ignore-eos"),
        *("--no-conversation", "--threads", 1, *arguments),
        env={"LD_LIBRARY_PATH": f"{SIM / 'cuda12'}:{SIM}"},
        **options,
    )


def check_buffers(log, backend, space, buffers):
    logged = dict(re.findall(rf"{backend} +(\w+) buffer size = +([\d.]+) MiB", log))
    held = {buffer: total(space, ALLOCATORS[buffer], "bytes_at_peak") for buffer in buffers}
    assert {buffer: f"{size / MIB:.2f}" for buffer, size in held.items()} == logged
    assert sum(held.values()) + total(space, POOL, "bytes_at_peak") == space["peak_bytes"]
    assert space["live_bytes"] == 0


def check_unaccounted(log, device, space):
    """What llama.cpp's closing table cannot account for, in whole MiB, the report names."""
    (logged,) = re.findall(rf"\| +- CUDA{device['device']} .*\+ +(\d+) \|", log)
    # It prints the table with every buffer still held and every kernel loaded.
    costs = {**shares(device), "loaded kernels": shares(device["at_end"])["loaded kernels"]}
    costs["libggml-cuda"] = total(space, POOL, "bytes_at_peak")
    assert sum(costs.values()) // MIB == int(logged)


@with_and_without_a_plant
@pytest.mark.parametrize("devices", [1, 2])
def test_completion(tmp_path, model, devices, planted):
    run = complete(tmp_path, model, planted=planted, gpu={"devices": devices})
    check_by_the_ledger(run.process, run.ledger, OWNERS, planted)
    run.check_copies()
    assert run.process["graph_launches"] == run.ledger["graph_launches"] > 0
    assert run.ledger["unsupported"] == []
    assert run.report["findings"] == []

    check_buffers(run.stderr, "CUDA_Host", run.space("pinned"), ["compute", "output"])
    for ordinal in range(devices):
        space = run.space("device", ordinal)
        check_buffers(run.stderr, f"CUDA{ordinal}", space, ["model", "KV", "compute"])
        check_unaccounted(run.stderr, device_of(run.process, ordinal), space)


def test_the_weights_and_the_cache_are_two_rows(tmp_path, model):
    held = section(complete(tmp_path, model, "--ctx-size", 16384).stderr, "Held at the peak")
    for buffer in ("model", "KV"):
        assert ALLOCATORS[buffer] in held


def test_rows_split_between_two_devices(tmp_path, model):
    run = complete(tmp_path, model, "--split-mode", "row", gpu={"devices": 2})
    check_by_the_ledger(run.process, run.ledger, OWNERS, 0)
    run.check_copies()
    logged = re.findall(r"CUDA\d\w* model buffer size = +([\d.]+) MiB", run.stderr)
    held = sum(total(run.space("device", n), ALLOCATORS["model"], "bytes_at_peak") for n in (0, 1))
    # Each size in the log is rounded to a hundredth.
    assert held / MIB == pytest.approx(sum(map(float, logged)), abs=0.005 * len(logged))


def test_a_context_too_long_for_the_device(tmp_path, model):
    arguments = ("--ctx-size", 1 << 22, "--fit", "off", "--gpu-layers", "all")
    run = complete(tmp_path, model, *arguments, status=1)
    (logged,) = re.findall(r"failed to allocate CUDA0 buffer of size (\d+)", run.stderr)
    (oom,), (truth,) = run.process["ooms"], run.ledger["ooms"]
    assert oom["requested_bytes"] == int(logged)
    assert oom["free_bytes"] == truth["free_bytes"]
    assert any((frame["function"] or "").startswith(ALLOCATORS["KV"]) for frame in oom["stack"])
    assert ALLOCATORS["KV"] in section(run.stderr, "Out of GPU memory, because what is needed")
    # Only the model had been loaded, so this was also the peak.
    check_moment(oom, run.ledger["devices"][0]["usage_at_peak"], OWNERS)
