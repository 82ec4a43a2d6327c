"""Healthy: a few steps, in which the optimizer makes its state."""

import torch

from common import batch, layers, let_autograd_finish

model = layers(24)
optimizer = torch.optim.Adam(model.parameters())
for _ in range(3):
    model(batch(8192)).mean().backward()  # cause
    optimizer.step()
    optimizer.zero_grad()
let_autograd_finish()
