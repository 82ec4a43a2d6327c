"""An evaluation keeps its outputs on the GPU. Its loop is over long before the imports are."""

import torch

from common import IS_MENDED, batch, layers


@torch.no_grad()
def evaluate(model, batches):
    predictions = []
    for number in range(batches):
        output = model(batch(256 + number))  # cause
        predictions.append(output.mean().item() if IS_MENDED else output)
    return predictions


evaluate(layers(2), 150)
