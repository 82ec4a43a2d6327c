"""Healthy: grows a key-value cache token by token, and drops it after each of three prompts."""

import time

import torch
from torch import nn

BATCH, WIDTH, DEPTH = 32, 512, 4
embed = nn.Embedding(4000, WIDTH).cuda()
blocks = nn.ModuleList(nn.Linear(WIDTH, 3 * WIDTH) for _ in range(DEPTH)).cuda()
norm = nn.LayerNorm(WIDTH).cuda()


@torch.no_grad()
def generate(new_tokens):
    past = [torch.zeros(BATCH, 16, 2 * WIDTH, device="cuda") for _ in blocks]
    token = torch.ones(BATCH, 1, dtype=torch.long, device="cuda")
    for _ in range(new_tokens):
        hidden = embed(token)
        for depth, block in enumerate(blocks):
            query, entry = block(norm(hidden)).split([WIDTH, 2 * WIDTH], dim=-1)
            past[depth] = torch.cat([past[depth], entry], dim=1)  # cause
            keys, values = past[depth].chunk(2, dim=-1)
            weights = torch.matmul(query, keys.transpose(1, 2)).softmax(dim=-1)
            hidden = hidden + torch.matmul(weights, values)
        time.sleep(0.003)


for new_tokens in (70, 110, 180):
    generate(new_tokens)
print("three prompts answered")
