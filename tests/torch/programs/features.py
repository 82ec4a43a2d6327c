"""Uses PyTorch's profiler, a CUDA graph, torch.compile, deeply nested modules and scopes."""

from contextlib import suppress

import gpumemtrace
import torch
from counters import counters, held_by, show
from torch.profiler import ProfilerActivity, profile

with profile(activities=[ProfilerActivity.CPU], profile_memory=True) as profiler:
    on_device = torch.empty(4096, dtype=torch.uint8, device="cuda")
    on_host = torch.empty(12345, dtype=torch.uint8)
    with suppress(torch.OutOfMemoryError):
        torch.empty(1 << 40, dtype=torch.uint8, device="cuda")
events = profiler.events()

graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    captured = on_device.float() * 2
graph.replay()

nest = torch.nn.ReLU()
for _ in range(20):
    nest = torch.nn.Sequential(nest)
nested = nest(captured)  # nested

linear = torch.nn.Linear(64, 64, bias=False, device="cuda")
torch.compile(linear, backend="aot_eager")(captured.view(-1, 64)).sum().backward()

# The slice costs nothing, but its gradient is as large as the whole.
loss = torch.ones(1, device="cuda", requires_grad=True).expand(1 << 40)[:1].sum()
with suppress(torch.OutOfMemoryError), torch.cuda.nvtx.range("backward"):
    loss.backward()

before = torch.cuda.memory_allocated()
with gpumemtrace.scope("temporary") as temporary:
    torch.empty(64 << 20, dtype=torch.uint8, device="cuda")

show(
    **counters(),
    profiler_device=sum(event.self_device_memory_usage for event in events),
    profiler_host=sum(event.self_cpu_memory_usage for event in events),
    profiler_ooms=sum(
        event.name() == "[OutOfMemory]" for event in profiler.profiler.kineto_results.events()
    ),
    compiled_gradient=held_by([linear.weight.grad]),
    nested=nested.nbytes,
    increase=torch.cuda.max_memory_allocated() - before,
    scope_increase=temporary.usage("pool:torch").peak_increase_bytes,
)
