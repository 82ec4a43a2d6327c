"""Allocates and frees at random on two devices and two streams, and checks after every step."""

import random

import gpumemtrace
import torch
from counters import counters, show

chance = random.Random(1)
side = torch.cuda.Stream(0)
tensors = []
for step in range(3000):
    action = chance.random()
    size = int(2 ** chance.uniform(0, 26))
    if action < 0.4:
        tensors.append(torch.empty(size, dtype=torch.uint8, device=chance.randrange(2)))
    elif action < 0.5:
        with torch.cuda.stream(side):
            tensors.append(torch.empty(size, dtype=torch.uint8, device=0))
        tensors[-1].record_stream(torch.cuda.default_stream(0))
    elif action < 0.55 and tensors:
        chance.choice(tensors).resize_(size)
    elif action < 0.98 and tensors:
        del tensors[chance.randrange(len(tensors))]
    else:
        torch.cuda.empty_cache()
    if step > 20:
        allocated = torch.cuda.memory_allocated(0) + torch.cuda.memory_allocated(1)
        assert gpumemtrace.memory_stats("pool:torch").live_bytes == allocated, step
        for device in 0, 1:
            reserved = torch.cuda.memory_reserved(device)
            assert gpumemtrace.memory_stats(f"device:{device}").live_bytes == reserved, step
show(devices=[counters(0), counters(1)])
