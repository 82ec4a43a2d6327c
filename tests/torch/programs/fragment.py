"""Runs out of memory with plenty of it cached, in pieces. The argument is a memory fraction."""

import sys

import torch
from counters import blocks, counters, show

MIB = 1 << 20


def tensor(mib):
    return torch.empty(mib * MIB, dtype=torch.uint8, device="cuda")


torch.cuda.set_per_process_memory_fraction(float(sys.argv[1]))
tensor(400)  # Leaves one segment in the cache, which the pieces then share.
pieces = [tensor(mib) for mib in (30, 50, 30, 110, 30, 70, 30, 50)]
del pieces[1::2]
try:
    tensor(450)  # too large
except torch.OutOfMemoryError:
    gap = max(block["size"] for block in blocks("inactive"))
    show(**counters(), requested=450 * MIB, gap=gap, free=torch.cuda.mem_get_info()[0])
    raise
