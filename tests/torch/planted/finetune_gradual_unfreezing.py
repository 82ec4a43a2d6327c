"""Healthy: unfreezes a layer each epoch, so Adam's state grows until all are trained."""

import time

import torch
from torch import nn

from common import let_autograd_finish

WIDTH, DEPTH = 2048, 8
blocks = [nn.Sequential(nn.Linear(WIDTH, WIDTH, device="cuda"), nn.GELU()) for _ in range(DEPTH)]
model = nn.Sequential(*blocks).requires_grad_(False)
optimizer = torch.optim.Adam(model.parameters(), lr=1e-4)


def train_epoch():
    for _ in range(12):
        optimizer.zero_grad()
        loss = model(torch.ones(64, WIDTH, device="cuda")).mean()
        loss.backward()
        optimizer.step()  # cause
        time.sleep(0.01)


for epoch in range(DEPTH + 2):
    if epoch < DEPTH:
        blocks[-1 - epoch].requires_grad_(True)
    train_epoch()

print("fine-tuned")
let_autograd_finish()
