"""Allocates, and asks NVML what this process holds."""

import ctypes
import os
import uuid
from ctypes import byref, c_size_t, c_uint, c_uint64, c_void_p

from common import finish, load, open_device, skip


class Process(ctypes.Structure):
    _fields_ = (("pid", c_uint), ("bytes", c_uint64), ("gpu", c_uint), ("compute", c_uint))


driver, nvml = open_device(), load("libnvidia-ml.so.1")
assert driver.cuMemAlloc_v2(byref(c_uint64()), c_size_t(512 << 20)) == 0
identity, device = ctypes.create_string_buffer(16), c_void_p()
assert driver.cuDeviceGetUuid(identity, 0) == 0
count, processes = c_uint(256), (Process * 256)()
if (
    nvml.nvmlInit_v2()
    or nvml.nvmlDeviceGetHandleByUUID(
        f"GPU-{uuid.UUID(bytes=identity.raw)}".encode(), byref(device)
    )
    or nvml.nvmlDeviceGetComputeRunningProcesses_v3(device, byref(count), processes)
):
    skip("NVML does not list this device's processes")
ours = [process.bytes for process in processes[: count.value] if process.pid == os.getpid()]
if not ours:
    skip("NVML's pids are those of another namespace")
finish(process_bytes=ours[0])
