"""Surrounds its tensors with code that must not run, and prints what did, or what changed."""

import gc
import sys
import warnings
import weakref

import torch
from counters import show
from torch import nn
from torch.overrides import TorchFunctionMode

tripped, listings, is_armed = [], [], False


def tripwire(name, result=None):
    def trip(*_arguments, **_keywords):
        if is_armed:
            tripped.append(name)
        return result

    return trip


class Touchy:
    __repr__, __len__ = tripwire("repr", ""), tripwire("len", 0)
    __getattr__, __eq__ = tripwire("getattr"), tripwire("eq")
    __hash__, __del__ = tripwire("hash", 1), tripwire("del")
    __dict__, __class__ = property(tripwire("dict")), property(tripwire("class"))


class TouchyTensor(torch.Tensor):
    grad = grad_fn = _base = property(tripwire("tensor's property"))
    __torch_function__ = classmethod(tripwire("torch function"))


class TouchyList(list):
    __iter__ = __getitem__ = tripwire("list")


class Mode(TorchFunctionMode):
    def __torch_function__(self, function, _types, arguments=(), keywords=None):
        if function is not torch.empty:
            tripwire(f"mode: {function}")()
        return function(*arguments, **(keywords or {}))


def run_out():
    try:
        torch.empty(1 << 40, device="cuda")
    except torch.OutOfMemoryError as error:
        return str(error)[:18], type(error.__context__).__name__


def trace(frame, _event, _argument):
    if frame.f_code.co_name not in ("run_out", "__torch_function__", "<lambda>"):
        tripped.append(f"traced {frame.f_code.co_name}")


def state_of(watched):
    return set(sys.modules), [sys.getrefcount(each) for each in watched]


def main():
    global is_armed
    model = nn.Sequential(nn.Linear(8, 8), nn.ReLU()).cuda()
    touchy = Touchy()
    touchy.items = TouchyList([torch.ones(9, device="cuda").as_subclass(TouchyTensor)])
    keyed = {Touchy(): torch.ones(9, device="cuda")}
    hooks = torch.autograd.graph.saved_tensors_hooks(lambda t: [t.detach()], tripwire("unpack"))
    with hooks:
        loss = model(torch.ones(4, 8, device="cuda")).sum()
    lazy = torch._lazy_clone(keyed.copy().popitem()[1])
    sparse = torch.ones(4).to_sparse()
    gc.collect()
    gc.disable()
    doomed = Touchy()
    doomed.me = doomed
    del doomed
    warnings.simplefilter("error")
    warnings.filterwarnings("ignore", "nvml")
    gc.callbacks.append(tripwire("collection"))
    sys.addaudithook((lambda event, _: event == "gc.get_objects" and listings.append(event)))
    watched = [model, touchy, keyed, loss, lazy, sparse]
    before = state_of(watched)
    allocated = torch.cuda.memory_allocated()

    is_armed = True
    sys.settrace(trace)
    try:
        raise KeyError
    except KeyError:
        errors = [run_out()]
    sys.settrace(None)
    with Mode():
        for _ in range(30):
            errors.append(run_out())
    is_armed = False

    after = state_of(watched)
    is_unchanged = before == after and allocated == torch.cuda.memory_allocated()
    weak = weakref.ref(model), weakref.ref(loss)
    del model, loss, watched
    show(
        tripped=tripped,
        is_unchanged=is_unchanged and not gc.isenabled() and torch._C._is_cow_tensor(lazy),
        errors=sorted(set(errors)),
        listings=len(listings),
        are_freed=[reference() is None for reference in weak],
    )


main()
