"""PyTorch's own account of its memory, which is the tests' oracle."""

import json

import torch


def counters(device=0):
    stats = torch.cuda.memory_stats(device)
    return {
        "peak": torch.cuda.max_memory_allocated(device),
        "peak_reserved": torch.cuda.max_memory_reserved(device),
        "live": torch.cuda.memory_allocated(device),
        "reserved": torch.cuda.memory_reserved(device),
        "allocations": stats["allocation.all.allocated"],
        "total": stats["allocated_bytes.all.allocated"],
    }


def blocks(state):
    segments = torch.cuda.memory_snapshot()
    return [block for segment in segments for block in segment["blocks"] if block["state"] == state]


def held_by(tensors):
    """The size of the tensors' blocks, which may be more than was asked for."""
    addresses = {tensor.untyped_storage().data_ptr() for tensor in tensors}
    return sum(b["size"] for b in blocks("active_allocated") if b["address"] in addresses)


def show(**findings):
    print(json.dumps(findings), flush=True)
