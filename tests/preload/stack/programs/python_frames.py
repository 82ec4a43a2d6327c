"""Holds one block of its own size in each of many situations, and prints the interpreter's own
account of the frames there as JSON: [situation, bytes, [[function, file, line], ...]]."""

import argparse
import asyncio
import contextlib
import ctypes
import gc
import itertools
import json
import sys
import sysconfig
import threading

without_gil = ctypes.CDLL(sys.argv[1])
with_gil = ctypes.PyDLL(sys.argv[1])
sizes = itertools.count(10_001)
seen = []


def describe(situation):
    frames, frame, size = [], sys._getframe(1), next(sizes)
    while frame:
        code = frame.f_code
        name = getattr(code, "co_qualname", code.co_name)
        frames.append([name, code.co_filename, frame.f_lineno])
        frame = frame.f_back
    seen.append([situation, size, frames])
    return size


def hold(situation, library=without_gil):
    library.hold_bytes(describe(situation))


class Model:
    def __init__(self):
        hold("constructor")

    def forward(self):
        hold("GIL held", with_gil)
        hold("GIL released")
        return [hold("comprehension") for _ in range(2)]

    @property
    def weight(self):
        return sorted([1], key=lambda _: hold("callback"))


def numbers():
    for _ in range(2):
        hold("generator")
        try:
            yield
        except KeyError:
            hold("thrown into")


def delegate():
    yield from numbers()


@contextlib.contextmanager
def managed():
    yield hold("enter")
    hold("exit")


async def leaf():
    await asyncio.sleep(0)
    hold("asyncio")


async def branch():
    await leaf()


async def gather():
    await asyncio.gather(branch(), leaf())


def recurse(levels):
    return recurse(levels - 1) if levels else hold("recursion")


class Layer:
    """Each call passes through several native frames."""

    def __call__(self, levels):
        return self(levels - 1) if levels else hold("nested")


def inside_native():
    hold("through native")


def outside_native():
    without_gil.call_back(ctypes.CFUNCTYPE(None)(inside_native))


def run_generated(name, file, line):
    source = "\n" * line + f"def {name}():\n    hold('generated')\n{name}()\n"
    scope = {"hold": hold}
    exec(compile(source, file, "exec"), scope)
    scope.clear()


def hold_in_threads(count):
    """Without a GIL they run at once, each in its own copy of the instructions. Each goes on with
    a generator that another began, and frees code that others made."""
    barrier = threading.Barrier(count)
    generators = [numbers() for _ in range(count)]

    def work(index):
        next(generators[index])
        barrier.wait()
        for turn in range(4):
            Model().forward()
            run_generated(f"thread_{index}", f"/turn/{turn}.py", index * 4 + turn)
            gc.collect(0)
        next(generators[index - 1])

    threads = [threading.Thread(target=work, args=(index,)) for index in range(count)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def hold_in_library_code():
    """Real code has every form of line table."""
    events = itertools.count()

    def profiler(frame, event, argument):
        if event == "c_call" and next(events) % 3 == 0:
            hold("library")

    for watcher in None, profiler:  # the first turn does the imports
        sys.setprofile(watcher)
        parser = argparse.ArgumentParser(description="Some words. " * 20)
        parser.add_argument("--size", type=int, help="a size")
        parser.parse_args(["--size", "1"])
        parser.format_help()
    sys.setprofile(None)


def main():
    for _ in range(20):  # often enough for the interpreter to specialise the calls
        model = Model()
        model.forward()
        assert model.weight
    for _ in delegate():
        pass
    generator = numbers()
    next(generator)
    generator.throw(KeyError)
    with managed():
        recurse(50)
    Layer()(19)
    asyncio.run(gather())
    outside_native()
    hold_in_threads(4)
    getattr(sys, "_clear_internal_caches", int)()  # frees the ended threads' copies
    hold_in_threads(18)  # more than a code object's first table of copies has room for
    # Each code object dies before the next is made, which then gets its address.
    for index in range(40):
        run_generated(f"made_{index % 3}", f"/made/{index % 5}/module.py", index * 37)
        gc.collect(0)  # without a GIL, only this frees code
    for name in ("größe", "размер", "𠀀"):
        run_generated(name, f"/{name}.py", 70_000)
    hold_in_library_code()
    assert not sysconfig.get_config_var("Py_GIL_DISABLED") or not sys._is_gil_enabled()
    json.dump(seen, sys.stdout)


main()
