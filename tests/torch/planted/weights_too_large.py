"""A model of many equal layers does not fit. Its loading repeats like a leak."""

import torch
from torch import nn

from common import IS_MENDED

kind = {"device": "cuda", "dtype": torch.float16 if IS_MENDED else torch.float32}
model = nn.Sequential(*(nn.Linear(8192, 8192, **kind) for _ in range(40)))  # cause
