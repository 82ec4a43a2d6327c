"""Trains a small transformer until it is killed, on batches of changing length."""

import itertools

import torch  # type: ignore[import-not-found]

nn = torch.nn
blocks = (nn.TransformerEncoderLayer(64, 4, 256, batch_first=True) for _ in range(6))
model = nn.Sequential(*blocks).cuda()
optimizer = torch.optim.AdamW(model.parameters())
for step in itertools.count():
    with torch.cuda.nvtx.range("forward"):
        loss = model(torch.zeros(8, 32 + step % 17, 64, device="cuda")).sum()
    with torch.cuda.nvtx.range("backward"):
        loss.backward()
    optimizer.step()
    optimizer.zero_grad()
