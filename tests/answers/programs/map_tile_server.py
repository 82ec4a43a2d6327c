"""Healthy: serves map tiles from a bounded cache that takes over half of the run to fill."""

import random
import time
from collections import OrderedDict

CAPACITY = 1400
cache = OrderedDict()


def render(x, y):
    time.sleep(0.0007)
    return bytes([(x ^ y) & 255]) * (256 * 256)  # cause


def tile(x, y):
    if (x, y) not in cache:
        cache[x, y] = render(x, y)
        if len(cache) > CAPACITY:
            cache.popitem(last=False)
    cache.move_to_end((x, y))
    return cache[x, y]


def main():
    visitors = random.Random(7)
    sent = sum(len(tile(visitors.randrange(70), visitors.randrange(70))) for _ in range(3000))
    print(f"{sent} bytes sent")


main()
