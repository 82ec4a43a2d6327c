"""Healthy: a cache fills up, and then evicts."""

import functools
import time


@functools.lru_cache(maxsize=80)
def page(number):
    return bytearray(200_000 + number)  # cause


for request in range(300):
    page(request)
    time.sleep(0.003)
