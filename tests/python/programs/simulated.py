"""Device memory from the simulated runtime, with no package needed."""

import ctypes

MIB = 1 << 20
runtime = ctypes.CDLL("libcudart.so.13")


def allocate(size, managed=False):
    """Returns None when the device is full."""
    block, size = ctypes.c_void_p(), ctypes.c_size_t(size)
    if managed:
        failed = runtime.cudaMallocManaged(ctypes.byref(block), size, 1)
    else:
        failed = runtime.cudaMalloc(ctypes.byref(block), size)
    return None if failed else block


def free(block):
    assert runtime.cudaFree(block) == 0
