"""Renders invoices one at a time, and an unbounded cache on a method keeps every one alive."""

import functools
import sys
import time
import zlib

IS_MENDED = bool(sys.argv[1:])


class Invoice:
    def __init__(self, number):
        self.number = number
        self.page = bytearray(b"\xff") * (240 * 320)  # cause

    def draw(self):
        title = f"Invoice {self.number:08d}".encode()
        self.page[: len(title)] = title

    @functools.lru_cache(maxsize=8 if IS_MENDED else None)  # noqa: B019
    def checksum(self):
        return zlib.crc32(self.page)


def main():
    digest = 0
    for number in range(1800):
        invoice = Invoice(number)
        invoice.draw()
        digest ^= invoice.checksum()
        time.sleep(0.001)
    print(f"{digest:08x}")


main()
