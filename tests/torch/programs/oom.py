"""Trains on ever longer sequences until PyTorch runs out of memory."""

import itertools

import torch
from model import Model


def step(model, optimizer, batch):
    with torch.cuda.nvtx.range("forward"):
        loss = torch.nn.functional.mse_loss(model(batch), batch)
    with torch.cuda.nvtx.range("backward"):
        loss.backward()
    optimizer.step()
    optimizer.zero_grad()


def main():
    model = Model(width=1024).cuda()
    optimizer = torch.optim.Adam(model.parameters())
    for length in itertools.count(1024, 1024):
        step(model, optimizer, torch.randn(16, length, 1024, device="cuda"))


main()
