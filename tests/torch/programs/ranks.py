"""Data-parallel training for torchrun. Rank 1 runs out of memory, while rank 0 holds more."""

import os
import signal

import torch
from counters import counters, show
from model import Model
from torch.nn.parallel import DistributedDataParallel
from torch.utils.data import DataLoader

rank = int(os.environ["RANK"])
torch.cuda.set_device(rank)
torch.distributed.init_process_group("gloo")
model = DistributedDataParallel(Model(width=64, depth=1).cuda())  # wrap
optimizer = torch.optim.Adam(model.parameters())
ballast = torch.empty((256 if rank == 0 else 16) << 20, dtype=torch.uint8, device="cuda")
for batch in DataLoader(torch.zeros(32, 16, 64), batch_size=8, num_workers=2, pin_memory=True):
    optimizer.zero_grad()
    model(batch.cuda(non_blocking=True)).sum().backward()
    optimizer.step()
for turn in 0, 1:
    if turn == rank:
        show(rank=rank, **counters(rank))
    torch.distributed.barrier()
if rank == 1:
    torch.empty(64 << 30, dtype=torch.uint8, device="cuda")  # too large
signal.pause()  # Until torchrun ends this rank too.
