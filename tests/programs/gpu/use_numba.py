"""Uses Numba, which finds each function of the driver with dlsym."""

import numpy as np
from numba import cuda

kept = cuda.to_device(np.arange(1000, dtype=np.float64))
freed = cuda.device_array(250_000, dtype=np.float32)
pinned = cuda.pinned_array(400, dtype=np.uint8)
assert kept.copy_to_host()[999] == 999
del freed
cuda.current_context().deallocations.clear()
