"""Calls the driver by exported name, which reaches the ABIs that no current header selects.

The arguments are the function to run, and "plain" or "per-thread".
"""

import ctypes
import json
import os
import subprocess
import sys

from bindings import filled
from cuda.bindings import driver as cu

MIB = 1 << 20
INVALID_VALUE = 1
AUTO_FREE_ON_LAUNCH = 1
driver = ctypes.CDLL("libcuda.so.1")


class IpcHandle(ctypes.Structure):
    _fields_ = (("bytes", ctypes.c_ubyte * 64),)


def exported_name(name):
    twins = [name + suffix for suffix in ("_ptds", "_ptsz") if hasattr(driver, name + suffix)]
    return twins[0] if twins and sys.argv[2] == "per-thread" else name


def attempt(name, *arguments):
    """Records of cuda-bindings go by address. On x86-64 any number can go as 64 bits."""
    words = [each.getPtr() if hasattr(each, "getPtr") else each for each in arguments]
    words = [ctypes.c_uint64(each) if isinstance(each, int) else each for each in words]
    return getattr(driver, exported_name(name))(*words)


def do(name, *arguments):
    result = attempt(name, *arguments)
    assert result == 0, (name, result)


def get(name, *arguments, after=()):
    """For a call that returns one word, through the parameter that follows `after`."""
    out = ctypes.c_uint64()
    do(name, *after, ctypes.byref(out), *arguments)
    return out.value


def words(*values):
    return (ctypes.c_uint64 * len(values))(*values)


do("cuInit", 0)
context = get("cuDevicePrimaryCtxRetain", 0)
do("cuCtxSetCurrent", context)
stream = get("cuStreamCreate", 1)
module = get("cuModuleLoadData", b"image")
function = get("cuModuleGetFunction", module, b"step")


def launch(queue, times=1):
    for _ in range(times):
        do("cuLaunchKernel", function, 1, 1, 1, 1, 1, 1, 0, queue, 0, 0)


def transfers(device, host, array):
    """Yields (name, arguments) of every copy and memset. Each touches 1,200 bytes at `device`."""
    other, kinds = get("cuMemAlloc_v2", 1200), cu.CUmemorytype
    rows = {
        "srcMemoryType": kinds.CU_MEMORYTYPE_HOST,
        "dstMemoryType": kinds.CU_MEMORYTYPE_DEVICE,
        "srcHost": host,
        "dstDevice": device,
        "WidthInBytes": 30,
        **dict.fromkeys(("srcPitch", "dstPitch"), 130),
    }
    flat = filled(cu.CUDA_MEMCPY2D(), **rows, Height=10)
    layers = {"Height": 4, "Depth": 2, "srcHeight": 6, "dstHeight": 6}
    with_async_forms = {
        "cuMemcpy{}": (device, host, 1200),
        "cuMemcpyPeer{}": (device, context, other, context, 1200),
        "cuMemcpyHtoD{}_v2": (device, host, 1200),
        "cuMemcpyDtoH{}_v2": (host, device, 1200),
        "cuMemcpyDtoD{}_v2": (other, device, 1200),
        "cuMemcpy2D{}_v2": (flat,),
        "cuMemcpy3D{}_v2": (filled(cu.CUDA_MEMCPY3D(), **rows, **layers),),
        "cuMemcpy3DPeer{}": (filled(cu.CUDA_MEMCPY3D_PEER(), **rows, **layers),),
    }
    for name, arguments in with_async_forms.items():
        yield name.format(""), arguments
        yield name.format("Async"), (*arguments, stream)
    yield "cuMemcpy2DUnaligned_v2", (flat,)
    yield "cuMemcpyDtoA_v2", (array, 0, device, 1200)
    yield "cuMemcpyAtoD_v2", (device, array, 0, 1200)
    for size in (1, 2, 4):
        for name, arguments in (
            (f"cuMemsetD{8 * size}", (device, 0, 1200 // size)),
            (f"cuMemsetD2D{8 * size}", (device, 220, 0, 100 // size, 6)),
        ):
            yield f"{name}_v2", arguments
            yield f"{name}Async", (*arguments, stream)
    batch = (words(device), words(host), words(1200), 1, cu.CUmemcpyAttributes(), words(0), 1)
    yield "cuMemcpyBatchAsync", (*batch, words(0), stream)
    yield "cuMemcpyBatchAsync_v2", (*batch, stream)
    box = cu.CUDA_MEMCPY3D_BATCH_OP()
    filled(box.extent, width=20, height=10, depth=6)
    for side, address in ((box.dst, device), (box.src, host)):
        side.type = cu.CUmemcpy3DOperandType.CU_MEMCPY_OPERAND_TYPE_POINTER
        side.op.ptr.ptr = address
    yield "cuMemcpy3DBatchAsync", (1, box, words(0), 0, stream)
    yield "cuMemcpy3DBatchAsync_v2", (1, box, 0, stream)


def buffers(device_bytes):
    floats = cu.CUarray_format.CU_AD_FORMAT_FLOAT
    shape = filled(cu.CUDA_ARRAY_DESCRIPTOR(), Width=4096, Format=floats, NumChannels=1)
    sizes = (("cuMemAlloc_v2", device_bytes), ("cuMemAllocHost_v2", 1200))
    return *(get(*each) for each in sizes), get("cuArrayCreate_v2", shape)


def fitting_transfers():
    device, host, array = buffers(1200)
    for name, arguments in transfers(device, host, array):
        do(name, *arguments)
    for form, more in (("", ()), ("Async", (stream,))):
        do(f"cuMemcpyHtoA{form}_v2", array, 0, host, 8, *more)
        do(f"cuMemcpyAtoH{form}_v2", host, array, 0, 16, *more)
    do("cuMemcpyAtoA_v2", array, 0, array, 512, 128)


def overrunning_transfers():
    """Prints the calls that the driver refused. Each is made from a file of its own, because errors
    with one stack are merged."""
    refused = []
    for name, arguments in transfers(*buffers(1199)):
        code = compile("attempt(name, *arguments)", name, "eval")
        assert eval(code, globals(), {"name": name, "arguments": arguments}) == INVALID_VALUE, name
        refused.append(name.removesuffix("_v2"))
    print(json.dumps(refused))


def capture(begin, *arguments):
    """A graph that runs two kernels and leaves a block."""
    do(begin, stream, *arguments)
    launch(stream, 2)
    get("cuMemAllocAsync", MIB, stream)
    return get("cuStreamEndCapture", after=(stream,))


def graphs():
    for name in ("cuGraphInstantiate", "cuGraphInstantiate_v2"):
        executable = get(name, capture("cuStreamBeginCapture"), 0, 0, 0)
        do("cuGraphLaunch", executable, stream)
    graph = capture("cuStreamBeginCaptureToGraph", get("cuGraphCreate", 0), 0, 0, 0, 0)
    options = filled(cu.CUDA_GRAPH_INSTANTIATE_PARAMS(), flags=AUTO_FREE_ON_LAUNCH)
    executable = get("cuGraphInstantiateWithParams", graph, options)
    for _ in range(3):
        do("cuGraphLaunch", executable, stream)


def updated_graph():
    made = []
    for size in (MIB, 5 * MIB):
        do("cuStreamBeginCapture", stream)
        do("cuMemFreeAsync", get("cuMemAllocAsync", size, stream), stream)
        made.append(get("cuStreamEndCapture", after=(stream,)))
    executable = get("cuGraphInstantiateWithFlags", made[0], 0)
    do("cuGraphExecUpdate", executable, made[1], words(0), words(0))
    do("cuGraphLaunch", executable, stream)


def waits():
    """The counts are powers of two, so any wrong step changes how many are left in flight."""
    event, second = get("cuEventCreate", 0), get("cuStreamCreate", 1)
    launch(stream, 1)
    do("cuCtxSynchronize_v2", context)
    launch(stream, 2)
    launch(second, 4)
    do("cuCtxRecordEvent", context, event)
    launch(second, 8)
    do("cuEventSynchronize", event)
    launch(0, 16)
    do("cuEventRecordWithFlags", event, 0, 0)
    launch(0, 32)
    do("cuEventSynchronize", event)
    for suffix, kernels in (("", 64), ("_v2", 128)):
        # A handle that comes back stands for none of the work of its last life.
        launch(second, kernels)
        do("cuEventRecord", event, second)
        do(f"cuEventDestroy{suffix}", event)
        do(f"cuStreamDestroy{suffix}", second)
        assert (event, second) == (get("cuEventCreate", 0), get("cuStreamCreate", 1))
        do("cuEventSynchronize", event)
        do("cuStreamSynchronize", second)


def contexts():
    own = get("cuCtxCreate_v3", 0, 0, 0, 1)
    get("cuMemAlloc_v2", 1)
    get("cuCtxPopCurrent")
    get("cuMemAlloc_v2", 20)
    launch(0)
    do("cuCtxPushCurrent", own)
    get("cuMemAlloc_v2", 300)
    do("cuCtxDestroy", own)
    do("cuDevicePrimaryCtxReset_v2", 0)
    do("cuCtxSetCurrent", get("cuDevicePrimaryCtxRetain", 0))
    do("cuMemHostRegister", ctypes.create_string_buffer(4000), 4000, 0)


def foreign_memory():
    """Each gets the address of a block that was freed, and is not that block."""
    library = get("cuLibraryLoadData", b"image", 0, 0, 0, 0, 0, 0)
    managed = get("cuLibraryLoadData", b"image", 0, 0, 0, 0, 0, 0)
    for name, *arguments in (
        ("cuModuleGetGlobal_v2", words(0), module, b"sized"),
        ("cuModuleGetGlobal_v2", 0, get("cuModuleLoadData", b"image"), b"unsized"),
        ("cuLibraryGetGlobal", words(0), library, b"table"),
        ("cuLibraryGetManaged", words(0), managed, b"shared"),
        ("cuGraphicsResourceGetMappedPointer_v2", words(0), 1000),
    ):
        freed = get("cuMemAlloc_v2", 600)
        do("cuMemFree_v2", freed)
        assert get(name, *arguments) == freed
        do("cuMemsetD8_v2", freed + 100, 0, 900)
    do("cuFuncLoad", function)


def print_handles():
    plain, pooled = IpcHandle(), IpcHandle()
    do("cuIpcGetMemHandle", ctypes.byref(plain), get("cuMemAlloc_v2", MIB))
    do("cuMemPoolExportPointer", ctypes.byref(pooled), get("cuMemAllocAsync", 2 * MIB, stream))
    print(bytes(plain).hex(), bytes(pooled).hex())


def imports():
    unseen = {k: v for k, v in os.environ.items() if k not in ("LD_PRELOAD", "GPUSIM_LEDGER")}
    exporter = [sys.executable, __file__, "print_handles", "plain"]
    printed = subprocess.check_output(exporter, env=unseen, text=True).split()
    plain, pooled = (IpcHandle.from_buffer_copy(bytes.fromhex(text)) for text in printed)
    properties = filled(
        cu.CUmemPoolProps(),
        allocType=cu.CUmemAllocationType.CU_MEM_ALLOCATION_TYPE_PINNED,
        handleTypes=cu.CUmemAllocationHandleType(1),
    )
    properties.location.type = cu.CUmemLocationType.CU_MEM_LOCATION_TYPE_DEVICE
    descriptor = get("cuMemPoolExportToShareableHandle", get("cuMemPoolCreate", properties), 1, 0)
    pool = get("cuMemPoolImportFromShareableHandle", descriptor, 1, 0)
    get("cuMemAlloc_v2", 10)
    get("cuIpcOpenMemHandle", plain, 1)
    do("cuMemFreeAsync", get("cuMemPoolImportPointer", pool, ctypes.byref(pooled)), stream)


globals()[sys.argv[1]]()
