"""Hugging Face's Trainer on distilgpt2, against PyTorch's counters and the script's tensors."""

import re

from applications import (
    PROGRAMS,
    check_by_the_ledger,
    installed,
    run_application,
    with_and_without_a_plant,
)
from support.harness import CACHE, find_space, text_report
from support.reports import section
from torch import pytorch

SCRIPT = PROGRAMS / "finetune.py"
VARIABLES = {
    **pytorch.VARIABLES,
    "PYTHONPATH": pytorch.PROGRAMS,
    "HF_HUB_OFFLINE": 1,
    "USE_HUB_KERNELS": "NO",  # Else Trainer downloads kernels when it starts.
}


@with_and_without_a_plant
def test_fine_tuning(tmp_path, planted):
    model = installed(CACHE / "distilgpt2")
    run = run_application(tmp_path, pytorch.PYTHON, SCRIPT, model, planted=planted, env=VARIABLES)
    process, truth = pytorch.gpu_process(run), pytorch.printed(run)
    assert any("fmha_cutlass" in kernel for kernel in run.ledger["kernels"]), "no fused attention"
    check_by_the_ledger(process, run.ledger, ["torch tensors", "torch cache, unused"], planted)

    tensors = find_space(process, "pool", 0, "torch")
    pytorch.check_peaks_and_totals(process, tensors, truth)
    for category in ("parameter", "optimizer"):
        assert tensors["categories"][category] == truth[category]
    line = pytorch.marked_line(SCRIPT, "train")
    held = section(text_report(run.directory), "Held at the peak, torch tensors")
    assert re.search(rf"main \(finetune.py:{line}\) via [^<]* > Adam._init_group", held)
    assert run.report["findings"] == []


def test_a_server_that_keeps_every_cache_and_then_follows_the_advice(tmp_path):
    def serve(most):
        (folder := tmp_path / str(most)).mkdir()
        return pytorch.run_python(folder, PROGRAMS / "serve.py", most, report="stderr")

    finding = serve(100).stderr.split("\n\n")[1]
    assert "600 x [2, 4, 512, 64] float32 activation in transformer.h.*.attn" in finding
    assert "held by  `server.conversations[*].layers[*]` (dict in main)" in finding
    assert "Remove from `server.conversations` what is done with, or bound its size" in finding
    assert serve(2).report["findings"] == []
