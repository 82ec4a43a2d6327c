"""Makes one tensor, and asks for the tensors' figures."""

import gpumemtrace
import torch
from counters import show

tensor = torch.empty(3 << 20, dtype=torch.uint8, device="cuda")
try:
    gpumemtrace.memory_stats("pool:torch")
except gpumemtrace.NotMeasuredError as error:
    show(bytes=tensor.nbytes, error=str(error))
