"""Lets CuPy's wheel run on the simulator. Import it first.

The wheel has NVIDIA's runtime linked in, which needs a real driver. This turns each of that
runtime's functions into a jump to the simulated runtime's. CuPy's own code is left as it is.
"""

import ctypes
import importlib.util
import mmap
import os
import struct
import subprocess
from pathlib import Path


def redirect(path, runtime):
    start = ctypes.c_size_t.from_address(ctypes.CDLL(path)._handle).value
    unprofiled = {**os.environ, "LD_PRELOAD": ""}
    listing = subprocess.check_output(["nm", "-S", path], text=True, env=unprofiled)
    protect = ctypes.CDLL(None).mprotect
    protect.argtypes = ctypes.c_size_t, ctypes.c_size_t, ctypes.c_int
    for fields in map(str.split, listing.splitlines()):
        name = fields[-1]
        if len(fields) == 4 and name.startswith("cuda") and hasattr(runtime, name):
            target = ctypes.cast(getattr(runtime, name), ctypes.c_void_p).value
            jump = b"\x49\xbb" + struct.pack("<Q", target) + b"\x41\xff\xe3"  # through r11
            address = start + int(fields[0], 16)
            assert int(fields[1], 16) >= len(jump)
            assert protect(address & -mmap.PAGESIZE, 2 * mmap.PAGESIZE, 7) == 0
            ctypes.memmove(address, jump, len(jump))


(folder,) = importlib.util.find_spec("cupy_backends").submodule_search_locations
(module,) = Path(folder).glob("cuda/api/runtime.*.so")
redirect(module, ctypes.CDLL("libcudart_torch.so"))
