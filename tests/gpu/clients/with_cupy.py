"""Fills CuPy's pool, which keeps all that it takes."""

import cupy

from common import finish

arrays = [cupy.zeros(size << 20, dtype=cupy.uint8) for size in (3, 50, 200)]
del arrays[1]
finish(pool_bytes=cupy.get_default_memory_pool().total_bytes())
