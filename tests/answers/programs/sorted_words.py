"""Healthy: each round builds a large list, and drops it."""

import time

for _ in range(12):
    pages = [bytes(100_000) + b"." for _ in range(200)]  # cause
    time.sleep(0.05)
    del pages
