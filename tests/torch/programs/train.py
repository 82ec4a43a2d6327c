"""Trains with Adam and leaks a tensor at each step. Ends in mid-step, with every category held."""

import os

import torch
from counters import counters, held_by, show
from model import Model

STEPS = 50
history = []


def forward_pass(model, batch):
    with torch.cuda.nvtx.range("forward"):
        return torch.nn.functional.mse_loss(model(batch), batch)


def main():
    model = Model().cuda()
    with torch.device("cuda"):
        spare = Model(depth=1)
    optimizer = torch.optim.Adam(model.parameters())
    pinned = torch.empty(8, 256, 256, pin_memory=True)
    for _ in range(STEPS):
        batch = pinned.cuda(non_blocking=True)
        optimizer.zero_grad()
        forward_pass(model, batch).backward()
        optimizer.step()
        history.append(batch.clone())  # leak

    before = torch.cuda.memory_allocated()
    loss = forward_pass(model, batch)
    moments = [t for state in optimizer.state.values() for t in state.values() if t.is_cuda]
    categories = {
        "parameter": held_by([*model.parameters(), *spare.parameters()]),
        "activation": torch.cuda.memory_allocated() - before,
        "gradient": held_by(parameter.grad for parameter in model.parameters()),
        "optimizer": held_by(moments),
        "other": held_by([batch, *history]),
    }
    assert loss.requires_grad
    show(
        **counters(),
        categories=categories,
        leaked=held_by(history),
        forward_passes=STEPS + 1,
        pinned=pinned.nbytes,
    )
    os._exit(0)


main()
