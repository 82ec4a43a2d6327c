"""Makes and drops pinned tensors at random, on two threads, and keeps some to the end."""

import random
from concurrent.futures import ThreadPoolExecutor

import torch
from counters import show


def work(seed):
    chance, kept = random.Random(seed), {}
    for _ in range(300):
        size = chance.randrange(1, 2 << chance.randrange(22))
        kept[chance.randrange(20)] = torch.empty(size, dtype=torch.uint8, pin_memory=True)
    return list(kept.values())


def offload():
    return torch.ones(33 << 20, dtype=torch.uint8).pin_memory()  # offload


torch.empty(1, device="cuda")
torch.empty(60 << 20, dtype=torch.uint8, pin_memory=True)
with ThreadPoolExecutor(2) as threads:
    tensors = [offload(), *(tensor for part in threads.map(work, (1, 2)) for tensor in part)]
assert all(tensor.is_pinned() for tensor in tensors)
stats = torch.cuda.host_memory_stats()
show(
    asked=sum(tensor.nbytes for tensor in tensors),
    active=stats["active_bytes.current"],
    segments=stats["allocated_bytes.current"],
    allocations=stats["active_requests.allocated"],
)
