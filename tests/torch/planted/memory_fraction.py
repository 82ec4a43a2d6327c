"""A memory fraction refuses what the GPU has room for."""

import torch

from common import IS_MENDED, batch, layers

torch.cuda.set_per_process_memory_fraction(0.9 if IS_MENDED else 0.1)
model = layers(4)
print(model(batch(32768)).shape)  # cause
