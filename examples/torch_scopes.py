"""Measures the passes of a training step. Run it as: gpumemtrace run python torch_scopes.py"""

import gpumemtrace
import torch  # type: ignore[import-not-found]

model = torch.nn.Sequential(torch.nn.Linear(1024, 4096), torch.nn.ReLU()).cuda()
batch = torch.randn(8192, 1024, device="cuda")

with gpumemtrace.scope("forward") as forward:
    loss = model(batch).sum()
with gpumemtrace.scope("backward") as backward:
    loss.backward()

for name, window in ("forward", forward), ("backward", backward):
    usage = window.usage("pool:torch")
    print(f"{name}: rose by {usage.peak_increase_bytes:,} bytes, and kept {usage.delta_bytes:,}")
