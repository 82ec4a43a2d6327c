"""Keeps a tensor and an idle segment in a MemPool. The arguments are sleeper.so, then steps."""

import ctypes
import os
import sys

import torch
from counters import counters, show

sleeper = ctypes.CDLL(sys.argv[1])
allocator = torch.cuda.memory.CUDAPluggableAllocator(sys.argv[1], "take", "give_back")
pool = torch.cuda.MemPool(allocator.allocator())


def tensor(mib):
    return torch.empty(mib << 20, dtype=torch.uint8, device="cuda")


with torch.cuda.use_mem_pool(pool):
    keys = tensor(300)  # keys
    tensor(300)
kept = []
for step in sys.argv[2:]:
    if step in ("doze", "wake"):
        assert getattr(sleeper, step)() == 0
    elif step == "drop":
        kept.clear()
    else:
        try:
            kept.append(tensor(int(step)))
        except torch.OutOfMemoryError:
            break
show(**counters())
os._exit(0)
