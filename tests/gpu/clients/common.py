"""What the client programs share. Each prints its own counters as JSON."""

import ctypes
import json
import sys
import time
from ctypes import byref, c_size_t, c_void_p


def skip(reason):
    print(reason, file=sys.stderr)
    sys.exit(77)


def load(*names):
    for name in names:
        try:
            return ctypes.CDLL(name)
        except OSError:
            continue
    return skip(f"{' or '.join(names)} cannot be loaded")


def open_device():
    driver, context = load("libcuda.so.1"), c_void_p()
    assert driver.cuInit(0) == 0
    assert driver.cuDevicePrimaryCtxRetain(byref(context), 0) == 0
    assert driver.cuCtxSetCurrent(context) == 0
    return driver


def used_bytes(driver):
    free, total = c_size_t(), c_size_t()
    assert driver.cuMemGetInfo_v2(byref(free), byref(total)) == 0
    return total.value - free.value


def finish(**counters):
    time.sleep(1)  # Lets the profiler poll the state that the counters describe.
    print(json.dumps(counters))
