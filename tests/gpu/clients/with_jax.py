"""Fills JAX's pool, which keeps all that it takes."""

import jax

from common import finish, skip

device = jax.devices()[0]
if device.platform != "gpu":
    skip("this JAX cannot use the GPU")
array = jax.numpy.ones(64 << 20).block_until_ready()
finish(pool_bytes=device.memory_stats()["peak_pool_bytes"])
