"""Forked workers only read a list, which writes the reference count of each item."""

import os
import sys

names = [f"{number:080d}" for number in range(1_000_000)]  # cause
done, doing = os.pipe()
for _ in range(3):
    if os.fork() == 0:
        sum(len(name) for name in names)
        os.close(doing)
        sys.stdin.read()
        os._exit(0)
os.close(doing)
os.read(done, 1)
print("ready", flush=True)
for _ in range(3):
    os.wait()
