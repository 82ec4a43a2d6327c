"""Tests with budgets, for pytest to run in order."""

import pytest
import torch


def tensor(mib):
    return torch.empty(mib << 20, dtype=torch.uint8, device="cuda")  # tensor


@pytest.mark.limit_gpu_memory("1 MiB")
def test_a_new_segment_does_not_count():
    tensor(1)
    assert torch.cuda.memory_reserved() > 1 << 20


@pytest.mark.limit_gpu_memory("64 MiB")
def test_exactly_at_the_budget():
    tensor(64)


@pytest.mark.limit_gpu_memory("31 MiB")
def test_cached_memory_does_count():
    tensor(32)  # too large
