"""A small tensor in each large segment keeps all of them from being given back."""

import torch


def tensor(mib):
    return torch.empty(mib << 20, dtype=torch.uint8, device="cuda")


warm_up = [tensor(1000) for _ in range(6)]
del warm_up
pairs = [(tensor(100), tensor(900)) for _ in range(6)]
kept = [small for small, _ in pairs]
del pairs
tensor(3000)  # cause
