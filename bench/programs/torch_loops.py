"""Times one of two PyTorch loops. For each line that it reads, it prints microseconds per turn.

Arguments: "tensor" or "step", and then "history" to have PyTorch record its own.
"""

import sys
import time
from collections.abc import Callable

import torch  # type: ignore[import-not-found]


def time_batches(turn: Callable[[], object], turns_per_batch: int) -> None:
    for _ in sys.stdin:
        start = time.perf_counter()
        for _ in range(turns_per_batch):
            turn()
        print(1e6 * (time.perf_counter() - start) / turns_per_batch, flush=True)


def time_tensors() -> None:
    device = torch.device("cuda")
    time_batches(lambda: torch.empty(256, device=device), 10_000)


def time_steps() -> None:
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

    time_batches(step, 20)


if "history" in sys.argv:
    torch.cuda.memory._record_memory_history(stacks="all")
{"tensor": time_tensors, "step": time_steps}[sys.argv[1]]()
