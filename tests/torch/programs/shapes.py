"""Holds one tensor of each dtype at its peak, and then runs models whose shapes keep changing."""

import sys

import torch
from counters import show
from torch import nn

NAMES = [
    "uint8",
    "int8",
    "int16",
    "int32",
    "int64",
    "float16",
    "float32",
    "float64",
    "complex64",
    "complex128",
    "bool",
    "bfloat16",
    "float8_e5m2",
    "float8_e4m3fn",
    "float8_e5m2fnuz",
    "float8_e4m3fnuz",
    "uint16",
    "uint32",
    "uint64",
    "float8_e8m0fnu",
    "float4_e2m1fn_x2",
]

held = [
    torch.empty(place + 1, 3, dtype=getattr(torch, name), device="cuda")
    for place, name in enumerate(NAMES)
]
held.append(torch.empty((), device="cuda"))
held.append(torch.empty_strided((5, 7), (1, 5), device="cuda"))
held.append(torch.empty(0, dtype=torch.int16, device="cuda").resize_(9, 11))
held.append(torch.empty((1,) * 8, device="cuda"))
try:
    torch.empty(-4, -4, device="cuda")
except RuntimeError:
    storage = torch.UntypedStorage(4096, device="cuda")

# A new model is likely to get the addresses of the last one's modules.
for size in range(1, int(sys.argv[1])):
    if size % 100 == 1:
        model = nn.ModuleDict({f"part{size}": nn.Linear(4, 4)}).cuda()
        part = model[f"part{size}"]
    with torch.no_grad():
        part(torch.empty(size, 4, device="cuda"))
spike = torch.empty(1 << 26, device="cuda")
show(
    tensors=[[list(t.shape), str(t.dtype).removeprefix("torch.")] for t in [*held, spike]],
    layer=next(iter(model)),
)
