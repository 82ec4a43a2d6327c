"""Uses Numba's built-in CUDA target, which calls dlsym, or numba-cuda, which uses cuda-bindings."""

import importlib
import sys

import numpy as np

if sys.argv[1] == "built-in":
    sys.meta_path[:] = [each for each in sys.meta_path if type(each).__name__ != "NumbaCudaFinder"]
cuda = importlib.import_module("numba.cuda")
assert ("numba_cuda" in cuda.__file__) == (sys.argv[1] == "numba-cuda"), cuda.__file__

kept = cuda.to_device(np.arange(1000, dtype=np.float64))
freed = cuda.device_array(250_000, dtype=np.float32)
pinned = cuda.pinned_array(400, dtype=np.uint8)
assert kept.copy_to_host()[999] == 999
del freed
cuda.current_context().deallocations.clear()
