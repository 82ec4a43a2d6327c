"""The resident memory of real programs, against /proc."""

from applications import PROGRAMS, fill_redis, installed
from sim.simulator import SIM
from support.answers import planted_line
from support.harness import CACHE, MIB, find_space, succeed, total
from support.resident import Held, check_account, kernel_figure, near, owners
from torch.pytorch import PYTHON


def test_pytorch_with_workers(tmp_path):
    source = PROGRAMS / "loader_workers.py"
    run = Held(tmp_path, installed(PYTHON), source, env={"OMP_NUM_THREADS": 1}).measure(6).finish()
    check_account(run.host, run.proportional)
    check_account(run.process["resident"], run.peak)
    (copies,) = (each for each in run.report["findings"] if each["kind"] == "copy_on_write")
    assert planted_line(source) in copies["text"]
    assert total(find_space(run.process, "shared"), "keep_batches", "resident_bytes") == near(
        144 * MIB
    )


def test_llama_cpp_with_a_mapped_model(tmp_path):
    model = tmp_path / "model.gguf"
    succeed(installed(PYTHON), PROGRAMS / "make_gguf.py", model, 1536)
    arguments = (
        "--model",
        model,
        "--gpu-layers",
        0,
        "--device",
        "none",
        "--threads",
        1,
        "--ctx-size",
        2048,
        "--no-conversation",
        "--interactive-first",
        "--simple-io",
    )
    variables = {"LD_LIBRARY_PATH": f"{SIM / 'cuda12'}:{SIM}"}
    run = Held(
        tmp_path, CACHE / "llama.cpp" / "bin" / "llama-completion", *arguments, env=variables
    )
    assert any("interactive mode" in line for line in run.child.stderr)
    run.measure_now(3)
    files = kernel_figure(run.child.pid, "status", "RssFile")
    run.finish()
    check_account(run.process["resident"], run.peak)
    assert owners(run.process["resident"])["code and files"] == near(files)
    assert files > model.stat().st_size * 0.9


def test_redis(tmp_path):
    run = fill_redis(tmp_path, "redis-server", 1_000_000)
    check_account(run.process["resident"], run.peak)
    assert owners(run.process["resident"])["live heap"] > 200_000_000
    assert not {"retained_heap", "opaque_pool"} & set(run.kinds)


def test_a_jvm(tmp_path):
    run = Held(tmp_path, "java", "-Xmx2g", PROGRAMS / "Buffers.java").measure(3).finish()
    check_account(run.process["resident"], run.peak)
    found = owners(run.process["resident"])
    assert (found["mappings"] > 300 * MIB, found["live heap"] > 200 * MIB) == (True, True)
