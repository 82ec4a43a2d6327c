"""A loop pins each batch, and keeps a slice of it for a later plot."""

import sys
import time

import torch

seen = []
for _ in range(60):
    batch = torch.ones(3 << 20, dtype=torch.uint8).pin_memory()  # cause
    batch.to("cuda", non_blocking=True)
    seen.append(batch[:16].clone() if "mended" in sys.argv else batch[:16])
    time.sleep(0.02)
