"""Puts two arrays on the GPU with the framework that the argument names."""

import os
import sys

import numpy as np

if sys.argv[1] == "jax":
    import jax

    # It looks for the driver's files in /dev.
    jax._src.hardware_utils.has_visible_nvidia_gpu = lambda: True

    def to_gpu(array):
        return jax.device_put(array).block_until_ready()
else:
    import tensorflow as tf

    def to_gpu(array):
        with tf.device("/GPU:0"):
            return tf.identity(array)


def weights():
    return to_gpu(np.ones(10 << 18, "f4"))


def batch():
    return to_gpu(np.ones(20 << 18, "f4"))


kept = weights(), batch()
os._exit(0)
