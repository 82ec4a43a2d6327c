"""Makes and drops tensors at random, and saves PyTorch's own snapshot when memory runs out."""

import random

import torch

torch.cuda.memory._record_memory_history(stacks="python")
chance, kept = random.Random(5), {}
for step in range(400):
    size = chance.randrange(1, 2 << chance.randrange(26))
    kept[chance.randrange(30)] = torch.empty(size, dtype=torch.uint8, device="cuda")  # made
    if step % 150 == 149:
        torch.cuda.empty_cache()
try:
    torch.empty(1 << 40, dtype=torch.uint8, device="cuda")
finally:
    torch.cuda.memory._dump_snapshot("theirs.pickle")
