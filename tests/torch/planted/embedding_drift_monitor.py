"""A hook meant to log one row keeps a view of every step's whole activation."""

import time

import torch
from torch import nn

from common import IS_MENDED, let_autograd_finish

embed = nn.Embedding(8000, 512).cuda()
head = nn.Sequential(nn.LayerNorm(512), nn.Linear(512, 512), nn.GELU(), nn.Linear(512, 10)).cuda()
optimizer = torch.optim.SGD([*embed.parameters(), *head.parameters()], lr=0.01)
samples = []


def log_first_token(module, inputs, output):
    row = inputs[0].detach()[0, 0]
    samples.append(row.cpu() if IS_MENDED else row)


head.register_forward_hook(log_first_token)

for _ in range(150):
    tokens = torch.ones(32, 256, dtype=torch.long, device="cuda")
    hidden = embed(tokens)  # cause
    loss = head(hidden).softmax(dim=-1).mean()
    loss.backward()
    optimizer.step()
    optimizer.zero_grad()
    time.sleep(0.008)

print(f"{len(samples)} samples logged")
let_autograd_finish()
