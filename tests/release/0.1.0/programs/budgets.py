"""Tests that use the release's pytest marker. Each allocates 2 MiB on the simulator."""

import ctypes

import pytest


def allocate():
    size = ctypes.c_size_t(2 << 20)
    assert ctypes.CDLL("libcudart.so.13").cudaMalloc(ctypes.byref(ctypes.c_void_p()), size) == 0


@pytest.mark.limit_gpu_memory("2 MiB")
def test_within_a_binary_size():
    allocate()


@pytest.mark.limit_gpu_memory(2097152)
def test_within_a_number():
    allocate()


@pytest.mark.limit_gpu_memory("2MB")
def test_over_a_decimal_size():
    allocate()
