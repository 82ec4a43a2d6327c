"""Ends while daemon threads allocate without the GIL, deep in Python frames."""

import ctypes
import sys
import threading
import time

helper = ctypes.CDLL(sys.argv[1])
started = threading.Semaphore(0)


def descend(levels):
    if levels:
        descend(levels - 1)
    started.release()
    helper.allocate_for_ever()


for _ in range(3):
    threading.Thread(target=descend, args=(300,), daemon=True).start()
    started.acquire()
time.sleep(0.02)
