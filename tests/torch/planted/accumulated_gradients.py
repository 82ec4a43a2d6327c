"""Healthy: losses are summed over eight batches, with their graphs, before each update."""

import torch

from common import batch, layers, let_autograd_finish

model = layers(4)
optimizer = torch.optim.AdamW(model.parameters())
for _ in range(6):
    total = sum(model(batch(4096)).mean() for _ in range(8))  # cause
    total.backward()
    optimizer.step()
    optimizer.zero_grad()
let_autograd_finish()
