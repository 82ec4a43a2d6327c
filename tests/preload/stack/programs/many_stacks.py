"""Allocates from STACKS code objects with names of their own, and then does what argv[2] says."""

import ctypes
import os
import sys

libc = ctypes.CDLL(None)
libc.malloc.restype = ctypes.c_void_p
libc.free.argtypes = [ctypes.c_void_p]
libc.gpumemtrace_track_allocation.argtypes = [ctypes.c_char_p, *[ctypes.c_int64] * 4]


def from_new_files(count, statement, name_length=10):
    for number in range(count):
        name = str(number).ljust(name_length, "x")
        exec(compile(statement, name, "exec"), {"libc": libc, "number": number})


def remember(kept):
    kept.append(bytes(1000))


def handle_request(kept):
    remember(kept)


def track():
    libc.gpumemtrace_track_allocation(b"late", 1, 8, -1, 0)


count, then = int(sys.argv[1]), sys.argv[2]
kept = []
if then == "leak":
    from_new_files(count, "libc.free(libc.malloc(40))")
    libc.malloc(12345)
    for _ in range(2000):
        handle_request(kept)
    os._exit(0)  # before the interpreter frees it all
elif then == "long-host-names":
    from_new_files(count, "libc.free(libc.malloc(1 << 28))", 5000)
    track()
else:
    from_new_files(count, "libc.gpumemtrace_track_allocation(b'own', number, 8, -1, 0)", 5000)
