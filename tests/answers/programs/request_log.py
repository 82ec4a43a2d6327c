"""Every request's body is kept, by a stack whose depth varies."""

import sys
import time

log = []


def handle(depth):
    if depth:
        return handle(depth - 1)
    body = bytes(50_000) + b"!"  # cause
    return None if sys.argv[1:] else log.append(body)


vocabulary = bytearray(30 << 20)
for request in range(300):
    handle(request % 60)
    time.sleep(0.003)
