"""Times one of two PyTorch loops, and prints microseconds per turn.

Arguments: "tensor" or "step", and then "history" to have PyTorch record its own.
"""

import statistics
import sys
import time
from collections.abc import Callable

import torch  # type: ignore[import-not-found]

BATCHES = 21


def median_microseconds(turn: Callable[[], object], turns_per_batch: int) -> float:
    seconds = []
    for _ in range(BATCHES):
        start = time.perf_counter()
        for _ in range(turns_per_batch):
            turn()
        seconds.append(time.perf_counter() - start)
    return 1e6 * statistics.median(seconds) / turns_per_batch


def time_tensors() -> float:
    device = torch.device("cuda")
    return median_microseconds(lambda: torch.empty(256, device=device), 10_000)


def time_steps() -> float:
    """Simulated kernels take no time, so this is all dispatch."""
    nn = torch.nn
    blocks = (nn.Sequential(nn.Linear(64, 64), nn.LayerNorm(64), nn.GELU()) for _ in range(8))
    model = nn.Sequential(*blocks).cuda()
    optimizer = torch.optim.Adam(model.parameters())
    batch = torch.zeros(32, 64, device="cuda")

    def step() -> None:
        optimizer.zero_grad()
        model(batch).sum().backward()
        optimizer.step()

    return median_microseconds(step, 20)


if "history" in sys.argv:
    torch.cuda.memory._record_memory_history(stacks="all")
print({"tensor": time_tensors, "step": time_steps}[sys.argv[1]]())
