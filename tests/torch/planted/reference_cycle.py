"""Each result refers to itself, and collections are rare."""

import gc
import weakref

from common import IS_MENDED, batch, layers


class Result:
    def __init__(self, out):
        self.out, self.me = out, weakref.ref(self) if IS_MENDED else self


gc.set_threshold(100_000)
model = layers()
for _ in range(100):
    Result(model(batch(4096)).detach())  # cause
