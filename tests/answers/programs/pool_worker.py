"""A worker of a pool remembers every answer, and the pool ends it."""

import multiprocessing
import sys
import time

answers = {}


def work(task):
    answers[0 if sys.argv[1:] else task] = bytearray(300_000)  # cause
    time.sleep(0.004)


if __name__ == "__main__":
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        pool.map(work, range(200))
