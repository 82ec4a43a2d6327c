"""Fills CuPy's pool, which keeps all that it takes."""

import cupy

from common import finish

arrays = [cupy.zeros(size << 20, dtype=cupy.uint8) for size in (3, 50, 200)]
peak_used_bytes = cupy.get_default_memory_pool().used_bytes()
del arrays[1]
pool = cupy.get_default_memory_pool()
finish(pool_bytes=pool.total_bytes(), peak_used_bytes=peak_used_bytes)
