"""A DataLoader whose workers read a list of Python strings, and whose batches are kept."""

import sys

import torch

NAMES = [f"/data/images/{number:064d}.jpg" for number in range(2_000_000)]  # cause


class Images(torch.utils.data.Dataset):
    def __len__(self):
        return 9

    def __getitem__(self, index):
        sum(len(name) for name in NAMES)
        return torch.full((16 << 20,), index, dtype=torch.uint8)


def keep_batches(loader):
    return [batch for batch in loader if batch.max() >= 0]


loader = torch.utils.data.DataLoader(Images(), num_workers=3, persistent_workers=True)
kept = keep_batches(loader)
print("ready", flush=True)
sys.stdin.read()
