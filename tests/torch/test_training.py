"""A training loop, against PyTorch's counters and what the script knows of its tensors."""

from collections import Counter

import pytest
from pytorch import (
    CONFIGURATIONS,
    PROGRAMS,
    check_peaks_and_totals,
    gpu_process,
    marked_line,
    printed,
    run_python,
    sites_at,
)
from support.harness import find_space

SCRIPT = PROGRAMS / "train.py"


@pytest.mark.parametrize(("allocator", "host"), list(zip(CONFIGURATIONS, ["auto", "off"])))
def test_training(tmp_path, allocator, host):
    # Importing PyTorch takes seconds, so one run serves every check.
    run = run_python(tmp_path, SCRIPT, allocator=allocator, host=host, report="stderr")
    process, truth = gpu_process(run), printed(run)
    tensors = find_space(process, "pool", 0, "torch")
    check_counters(process, tensors, truth)
    check_categories(tensors, truth)
    check_leak(run, tensors, truth)
    scopes = [(scope["label"], scope["count"]) for scope in process["scopes"]]
    assert scopes == [("forward", truth["forward_passes"])]
    assert process["notes"] == process["errors"] == process["ooms"] == []


def check_counters(process, tensors, truth):
    check_peaks_and_totals(process, tensors, truth)
    assert tensors["live_bytes"] == truth["live"]
    assert find_space(process, "pinned")["peak_bytes"] == truth["pinned"]
    (device,) = process["devices"]
    shares = {share["owner"]: share["bytes"] for share in device["at_end"]["breakdown"]}
    assert shares["torch tensors"] == truth["live"]
    assert shares["torch cache, unused"] == truth["reserved"] - truth["live"]


def check_categories(tensors, truth):
    assert tensors["categories_inferred"]
    assert sum(truth["categories"].values()) == truth["live"]
    live = Counter()
    for site in tensors["sites"]:
        live[site["category"]] += site["live_bytes"]
    assert dict(+live) == truth["categories"]


def check_leak(run, tensors, truth):
    (site,) = sites_at(tensors, SCRIPT, "leak")
    assert site["live_bytes"] == truth["leaked"]
    assert f"main (train.py:{marked_line(SCRIPT, 'leak')})" in run.stderr
