"""Uses CuPy's pool in the way that the argument names, and prints what CuPy itself counts."""

import json
import os
import random
import sys
import threading
import time

import simulated_runtime  # noqa: F401

# isort: split
import cupy

pool = cupy.get_default_memory_pool()
kept = {}


def array(mib):
    return cupy.empty(mib << 20, "u1")


class Counter(cupy.cuda.MemoryHook):
    """The program's own, which must go on hearing of its thread's arrays."""

    name, count = "counter", 0

    def malloc_postprocess(self, **_):
        Counter.count += 1


def shuffle(seed):
    chance = random.Random(seed)
    for _ in range(500):
        kept[seed, chance.randrange(20)] = cupy.empty(chance.randrange(1, 1 << 22), "u1")


def threads():
    other = threading.Thread(target=shuffle, args=(1,))
    other.start()
    with Counter():
        shuffle(2)
    other.join()
    pool.free_all_blocks()
    kept["empty"] = cupy.empty(0)


def managed():
    global pool
    pool = cupy.cuda.MemoryPool(cupy.cuda.malloc_managed)
    cupy.cuda.set_allocator(pool.malloc)
    threads()


def leak():
    while True:
        kept[len(kept)] = cupy.arange(4 << 20) * 2  # leak
        time.sleep(0.05)


def limit():
    pool.set_limit(300 << 20)
    kept[0] = array(200)
    array(200)  # limit


def fragmentation():
    large = [array(200) for _ in range(4)]
    for number in range(4):
        large.pop()
        large.insert(0, array(199))
        kept[number] = array(1)  # fragmentation
    del large
    array(300)


def too_large():
    kept["first GPU"] = array(1)
    cupy.cuda.Device(1).use()
    kept[0] = array(700)  # too_large
    array(500)


try:
    globals()[sys.argv[1]]()
finally:
    counts = {"used": pool.used_bytes(), "total": pool.total_bytes(), "own": Counter.count}
    print(json.dumps(counts), flush=True)
os._exit(0)  # Python's shutdown would free the arrays.
