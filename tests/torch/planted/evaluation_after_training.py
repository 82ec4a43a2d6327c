"""An evaluation keeps its outputs, yet has fewer tensors than the training before it."""

import torch

from common import IS_MENDED, batch, layers, let_autograd_finish


def main():
    model, outputs = layers(120, 256), []
    for _ in range(3):
        model(batch(64, 256)).sum().backward()
        model.zero_grad()
    with torch.no_grad():
        for _ in range(200):
            out = model(batch(4096, 256))  # cause
            outputs.append(out[0, 0].item() if IS_MENDED else out)


main()
let_autograd_finish()
