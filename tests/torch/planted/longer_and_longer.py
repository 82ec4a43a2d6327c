"""Healthy: each input is longer than the last, so PyTorch's cache grows, but nothing is kept."""

import torch

from common import batch, layers

model = layers(2)
with torch.no_grad():
    for rows in range(1000, 9000, 100):
        model(batch(rows))  # cause
