"""Trains a model in the way that the argument names. The peak is in the middle of the last backward
pass, where the script notes what its tensors hold. All are gone by the exit."""

import io
import sys
import threading
import time

import torch
from counters import held_by, show
from model import Model
from torch.utils.checkpoint import checkpoint

WAY, STEPS, BATCH = sys.argv[1], 3, (8, 128, 256)


def load():
    if WAY == "made there":
        with torch.device("cuda"):
            return Model()
    if WAY != "loaded there":
        return Model().cuda()
    file = io.BytesIO()
    torch.save(Model().state_dict(), file)
    file.seek(0)
    with torch.device("meta"):
        model = Model()
    model.load_state_dict(torch.load(file, map_location="cuda"), assign=True)
    return model


def main():
    model = load()
    model.register_buffer("table", torch.ones(1 << 18, device="cuda"))
    optimizer = torch.optim.Adam(model.parameters())
    truth = {}

    def spike(_parameter):
        scratch = torch.empty(step + 1, 64 << 20, dtype=torch.bfloat16, device="cuda")  # spike
        moments = [t for state in optimizer.state.values() for t in state.values() if t.is_cuda]
        truth.update(
            parameter=held_by(model.parameters()),
            optimizer=held_by(moments),
            scratch=held_by([scratch]),
        )

    # The gradients of this parameter's module and of all later ones exist by then. A compiled
    # model makes all of them at once.
    last = model.gain if WAY == "compiled" else model.blocks[2].norm.bias
    done = model if WAY == "compiled" else model.blocks[2:]
    last.register_post_accumulate_grad_hook(spike)
    call = torch.compile(model, backend="aot_eager") if WAY == "compiled" else model
    for step in range(STEPS):  # noqa: B007
        batch = torch.ones(BATCH, device="cuda")
        out = checkpoint(call, batch, use_reentrant=False) if WAY == "checkpointed" else call(batch)
        out.sum().backward()
        truth["gradient"] = held_by(parameter.grad for parameter in done.parameters())
        optimizer.step()
        optimizer.zero_grad()
    layers = {name: list(p.shape) for name, p in model.named_parameters()}
    show(**truth, layers=layers)
    time.sleep(0.2)


if WAY == "in a thread":
    thread = threading.Thread(target=main)
    thread.start()
    thread.join()
else:
    main()
