"""A hook that was added for debugging keeps a copy of one layer's output at each step."""

import torch

from common import IS_MENDED, batch, layers, let_autograd_finish

model, seen = layers(4), []


def remember(_module, _inputs, output):
    seen.append(output.mean().item() if IS_MENDED else output.detach().clone())  # cause


model[3].register_forward_hook(remember)
optimizer = torch.optim.SGD(model.parameters(), 0.1)
for _ in range(120):
    model(batch(16384)).mean().backward()
    optimizer.step()
    optimizer.zero_grad()
let_autograd_finish()
