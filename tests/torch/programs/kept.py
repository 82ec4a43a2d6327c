"""Keeps tensors in many ways, and prints who should hold how much, and who is said to."""

import collections
import dataclasses
import functools
import gc
import json
import threading

import counters as library
import gpumemtrace
import torch
from counters import held_by, show
from model import Model
from torch.utils.checkpoint import checkpoint

expected = collections.Counter()


def tensor(path, kind="variable"):
    made = torch.empty(1 << 14, device="cuda")
    expected[f"{kind} {path}"] += held_by([made])
    return made


def with_graph(path, make):
    before = torch.cuda.memory_allocated()
    result = make()
    expected[f"variable {path}"] += held_by([result])
    expected[f"graph {path}"] += torch.cuda.memory_allocated() - before - held_by([result])
    return result


@dataclasses.dataclass
class Record:
    logits: object


class Wrapper(Record):
    pass


class Slotted:
    __slots__ = ("value",)


class Cycle:
    def __init__(self):
        self.me, self.out = self, tensor("garbage", "garbage")


class Doubling(torch.autograd.Function):
    @staticmethod
    def forward(context, x):
        context.save_for_backward(x * 3)
        context.extra = x * 4
        return x * 2


def fail(argument):
    raise ValueError


def caught(path="errors[*].__traceback__"):
    try:
        fail(tensor(path))
    except ValueError as error:
        return error


@functools.cache
def encode(text):
    return tensor("encode[*]")


def work(started, done):
    mine = [tensor("mine[*]")]
    started.set()
    done.wait()
    return mine


def ask():
    captured = tensor("captured")
    return (lambda: captured) and gpumemtrace.holders()


gc.disable()
model = Model(width=64, depth=2).cuda()
expected["variable model"] = held_by(model.parameters())
model.blocks[0].cache = [tensor("model.blocks.*.cache[*]")]
model.blocks[1].cache = [tensor("model.blocks.*.cache[*]")]
batch = torch.ones(4, 32, 64, device="cuda")
expected["variable batch"] = held_by([batch])
before = torch.cuda.memory_allocated()
model(batch)  # cuBLAS may take a workspace.
expected["unexplained (unexplained)"] = torch.cuda.memory_allocated() - before
history = [tensor("history[*]") for _ in range(3)]
history += [history[0], history[1][:2]]
view = tensor("view")[:1]
sessions = {"secret-key": Record(tensor("sessions[*].logits"))}
recent = collections.deque([tensor("recent[*]")])
slotted = Slotted()
slotted.value = tensor("slotted.value")
library.CACHE = {"secret-key": tensor("counters.CACHE[*]")}
errors = [caught(), caught()]
chained = RuntimeError()
chained.__cause__ = caught("chained.__cause__.__traceback__")
nested = Record(Wrapper(Record(Record(tensor("nested.logits.logits.logits")))))
ordered = collections.OrderedDict()
ordered.extra = tensor("ordered.extra")
encode("secret-key")
total = with_graph("total", lambda: model(batch).mean())
custom = with_graph("custom", lambda: Doubling.apply(batch * model.gain).sum())
saved = with_graph(
    "saved", lambda: checkpoint(model.blocks, batch * model.gain, use_reentrant=False).sum()
)
Cycle()
storage = torch.UntypedStorage(1 << 12, device="cuda")
expected["unexplained (unexplained)"] += 1 << 12
started, done = threading.Event(), threading.Event()
threading.Thread(target=work, args=(started, done)).start()
started.wait()

found = ask()
done.set()
print(json.dumps(repr(found)))
show(
    expected=expected,
    found={f"{holder.kind} {holder.path}": holder.bytes for holder in found},
    functions={holder.path: holder.function for holder in found if holder.function},
)
