"""What the programs with a planted cause share."""

import sys
import time

import torch
from torch import nn

# Given an argument, a program follows its report's advice.
IS_MENDED = bool(sys.argv[1:])


def layers(count=8, width=1024):
    blocks = [(nn.Linear(width, width), nn.GELU()) for _ in range(count)]
    return nn.Sequential(*(layer for block in blocks for layer in block)).cuda()


def batch(rows, width=1024):
    return torch.ones(rows, width, device="cuda")


def let_autograd_finish():
    """PyTorch aborts if its backward thread still waits for the GIL when the interpreter ends."""
    time.sleep(0.2)
