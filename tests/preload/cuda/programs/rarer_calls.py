"""Correct but less common uses of the driver. The argument names the function to run."""

import os
import sys
import time

from bindings import call, filled
from cuda.bindings import driver as cu

MIB = 1 << 20
PINNED = cu.CUmemAllocationType.CU_MEM_ALLOCATION_TYPE_PINNED
MANAGED = cu.CUmemAllocationType.CU_MEM_ALLOCATION_TYPE_MANAGED
DEVICE = cu.CUmemLocationType.CU_MEM_LOCATION_TYPE_DEVICE
HOST = cu.CUmemLocationType.CU_MEM_LOCATION_TYPE_HOST_NUMA
DESCRIPTOR = cu.CUmemAllocationHandleType.CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR
ONE_THREAD = {f"{level}Dim{axis}": 1 for level in ("grid", "block") for axis in "XYZ"}
SPARSE, DEFERRED = cu.CUDA_ARRAY3D_SPARSE, cu.CUDA_ARRAY3D_DEFERRED_MAPPING

call(cu.cuInit, 0)
call(cu.cuCtxSetCurrent, call(cu.cuDevicePrimaryCtxRetain, 0))
stream = call(cu.cuStreamCreate, 1)
function = call(cu.cuModuleGetFunction, call(cu.cuModuleLoadData, b"image"), b"step")


def place(kind, number=0):
    return filled(cu.CUmemLocation(), type=kind, id=number)


def pool_properties(location, kind=PINNED):
    return filled(cu.CUmemPoolProps(), allocType=kind, location=location)


def physical(location, size, **more):
    properties = filled(cu.CUmemAllocationProp(), type=PINNED, location=location, **more)
    return call(cu.cuMemCreate, size, properties, 0)


def add_kernel(graph, *after):
    parameters = filled(cu.CUDA_KERNEL_NODE_PARAMS(), func=function, **ONE_THREAD)
    return call(cu.cuGraphAddKernelNode, graph, after, len(after), parameters)


def add_allocation(graph, size, device, *after):
    properties = pool_properties(place(DEVICE, device))
    parameters = filled(cu.CUDA_MEM_ALLOC_NODE_PARAMS(), poolProps=properties, bytesize=size)
    return call(cu.cuGraphAddMemAllocNode, graph, after, len(after), parameters), parameters.dptr


def instantiate(graph):
    return call(cu.cuGraphInstantiate, graph, 0)


def launch(executable):
    call(cu.cuGraphLaunch, executable, stream)


def built_graph():
    graph = call(cu.cuGraphCreate, 0)
    node, address = add_allocation(graph, 5 * MIB, 0)
    node = call(cu.cuGraphAddMemFreeNode, graph, [add_kernel(graph, node)], 1, address)
    node, _ = add_allocation(graph, 3 * MIB, 0, node)
    _, address = add_allocation(graph, 7 * MIB, 1, node)
    launch(instantiate(graph))
    call(cu.cuMemFree, address)


def child_graph():
    child, graph = call(cu.cuGraphCreate, 0), call(cu.cuGraphCreate, 0)
    add_kernel(child, add_kernel(child))
    for _ in range(2):
        call(cu.cuGraphAddChildGraphNode, graph, [], 0, child)
    add_kernel(child)  # The nodes hold copies, which this does not reach.
    launch(instantiate(call(cu.cuGraphClone, graph)))


def disabled_node():
    graph = call(cu.cuGraphCreate, 0)
    node = add_kernel(graph, add_kernel(graph))
    executable = instantiate(graph)
    for enabled in (0, 1):
        call(cu.cuGraphNodeSetEnabled, executable, node, enabled)
        launch(executable)


def updated_graph():
    graphs = [call(cu.cuGraphCreate, 0) for _ in range(2)]
    for graph, size in zip(graphs, (MIB, 9 * MIB), strict=True):
        node, address = add_allocation(graph, size, 0)
        call(cu.cuGraphAddMemFreeNode, graph, [node], 1, address)
    executable = instantiate(graphs[0])
    launch(executable)
    call(cu.cuGraphExecUpdate, executable, graphs[1])
    launch(executable)


def disabled_through_an_update():
    first, second = call(cu.cuGraphCreate, 0), call(cu.cuGraphCreate, 0)
    nodes = [add_kernel(first, add_kernel(first)), add_kernel(first)]
    add_kernel(second, add_kernel(second))
    add_kernel(second)
    executable = instantiate(first)
    for node in nodes:
        call(cu.cuGraphNodeSetEnabled, executable, node, 0)
    call(cu.cuGraphExecUpdate, executable, second)
    launch(executable)
    call(cu.cuGraphNodeSetEnabled, executable, nodes[0], 1)
    launch(executable)


def conditional_node():
    graph = call(cu.cuGraphCreate, 0)
    parameters = filled(
        cu.CUgraphNodeParams(), type=cu.CUgraphNodeType.CU_GRAPH_NODE_TYPE_CONDITIONAL
    )
    parameters.conditional.size = 1
    add_kernel(graph, call(cu.cuGraphAddNode, graph, [], None, 0, parameters))
    add_kernel(parameters.conditional.phGraph_out[0])
    launch(instantiate(graph))


def legacy_launches():
    call(cu.cuLaunch, function)
    call(cu.cuLaunchGrid, function, 2, 3)
    call(cu.cuCtxSynchronize)
    call(cu.cuLaunchGridAsync, function, 4, 5, stream)


def launch_on_two_devices():
    call(cu.cuCtxSetCurrent, call(cu.cuDevicePrimaryCtxRetain, 1))
    other = call(cu.cuModuleGetFunction, call(cu.cuModuleLoadData, b"image"), b"step")
    launches = [
        filled(cu.CUDA_LAUNCH_PARAMS(), function=kernel, hStream=queue, **ONE_THREAD)
        for kernel, queue in ((function, stream), (other, call(cu.cuStreamCreate, 1)))
    ]
    call(cu.cuLaunchCooperativeKernelMultiDevice, launches, 2, 0)
    call(cu.cuCtxSynchronize)  # The first device's kernel stays in flight.


def launch_one_thread(kernel):
    call(cu.cuLaunchKernel, kernel, 1, 1, 1, 1, 1, 1, 0, stream, 0, 0)


def reloaded_kernels():
    """Each gets the handle of the one before it."""
    for name, load, *arguments in (
        (b"from_a_file", cu.cuModuleLoad, __file__.encode()),
        (b"with_options", cu.cuModuleLoadDataEx, b"image", 0, [], []),
        (b"from_a_fat_binary", cu.cuModuleLoadFatBinary, b"image"),
    ):
        module = call(load, *arguments)
        launch_one_thread(call(cu.cuModuleGetFunction, module, name))
        call(cu.cuModuleUnload, module)
    for name in (b"first_library", b"second_library"):
        library = call(cu.cuLibraryLoadFromFile, __file__.encode(), [], [], 0, [], [], 0)
        call(cu.cuLibraryGetModule, library)
        launch_one_thread(call(cu.cuKernelGetFunction, call(cu.cuLibraryGetKernel, library, name)))
        call(cu.cuLibraryUnload, library)


def context_stack():
    call(cu.cuCtxPushCurrent, call(cu.cuDevicePrimaryCtxRetain, 1))
    call(cu.cuCtxSetLimit, cu.CUlimit.CU_LIMIT_STACK_SIZE, 4096)
    call(cu.cuMemAlloc, 1000)
    call(cu.cuCtxPopCurrent)
    call(cu.cuCtxDetach, call(cu.cuCtxAttach, 0))
    call(cu.cuMemAlloc, 20)


def enter_green_context(device):
    green = call(cu.cuGreenCtxCreate, 0, device, 1)
    call(cu.cuCtxSetCurrent, call(cu.cuCtxFromGreenCtx, green))
    return green


def green_contexts():
    for device in (0, 1):  # Only on the second does the green context hold the last reference.
        green = enter_green_context(device)
        call(cu.cuMemAlloc, 1000)
        time.sleep(0.3)  # For a poll, which must keep out of the context.
        call(cu.cuGreenCtxDestroy, green)


def one_graph_frees_for_another():
    maker, taker = call(cu.cuGraphCreate, 0), call(cu.cuGraphCreate, 0)
    _, address = add_allocation(maker, 4 * MIB, 0)
    call(cu.cuGraphAddMemFreeNode, taker, [], 0, address)
    for executable in [instantiate(maker), instantiate(taker)] * 2:
        launch(executable)


def host_and_managed_pools():
    for properties in (pool_properties(place(HOST)), pool_properties(place(DEVICE), MANAGED)):
        pool = call(cu.cuMemPoolCreate, properties)
        call(cu.cuMemAllocFromPoolAsync, 1000, pool, stream)
        call(cu.cuMemFreeAsync, call(cu.cuMemAllocFromPoolAsync, 50, pool, stream), stream)


def default_pools_by_location():
    for get, location, kind in (
        (cu.cuMemGetDefaultMemPool, place(HOST), PINNED),
        (cu.cuMemGetMemPool, place(DEVICE), MANAGED),
        (cu.cuMemGetMemPool, place(DEVICE, 1), PINNED),
    ):
        call(cu.cuMemAllocFromPoolAsync, 1000, call(get, location, kind), stream)


def array_shape(flags=0):
    floats = cu.CUarray_format.CU_AD_FORMAT_FLOAT
    shape = cu.CUDA_ARRAY3D_DESCRIPTOR()
    return filled(shape, Width=1024, Height=64, Format=floats, NumChannels=2, Flags=flags)


def change_tile(array, offset, handle=None):
    """Maps the region at this offset, or unmaps it without a handle. Below 0 is the mip tail."""
    change = filled(cu.CUarrayMapInfo(), deviceBitMask=1)
    if offset < 0:
        change.subresourceType = cu.CUarraySparseSubresourceType(1)
        change.subresource.miptail.offset = ~offset
    else:
        change.subresource.sparseLevel.offsetX = offset
    if isinstance(array, cu.CUarray):
        change.resource.array = array
    else:
        change.resourceType = cu.CUresourcetype.CU_RESOURCE_TYPE_MIPMAPPED_ARRAY
        change.resource.mipmap = array
    change.memOperationType = cu.CUmemOperationType(1 if handle else 2)
    change.memHandle.memHandle = handle or 0
    call(cu.cuMemMapArrayAsync, [change], 1, stream)


def back_with_new_memory(array, size, *offsets):
    handle = physical(place(DEVICE), size)
    for offset in offsets:
        change_tile(array, offset, handle)
    call(cu.cuMemRelease, handle)


def sparse_arrays():
    kept, destroyed = (call(cu.cuArray3DCreate, array_shape(SPARSE)) for _ in range(2))
    back_with_new_memory(kept, 2 * MIB, 0, 128)
    change_tile(kept, 0)  # The other region still holds the memory.
    back_with_new_memory(kept, 4 * MIB, 256)
    back_with_new_memory(kept, 8 * MIB, 256)
    change_tile(kept, 256)
    change_tile(kept, 512)
    back_with_new_memory(destroyed, 16 * MIB, 0, 128)
    call(cu.cuArrayDestroy, destroyed)


def sparse_mip_tail():
    mipmap = call(cu.cuMipmappedArrayCreate, array_shape(SPARSE), 4)
    for size, offset in ((2 * MIB, 0), (4 * MIB, ~0), (8 * MIB, ~65536)):
        back_with_new_memory(mipmap, size, offset)
    change_tile(mipmap, ~0)


def deferred_arrays():
    shape = array_shape(DEFERRED)
    for array in (call(cu.cuArray3DCreate, shape), call(cu.cuMipmappedArrayCreate, shape, 2)):
        back_with_new_memory(array, 2 * MIB, 111)
        change_tile(array, 222)  # The region is ignored.


def batch_of_copies():
    device, host = int(call(cu.cuMemAlloc, 1000)), call(cu.cuMemAllocHost, 1000)
    to, source = (
        [cu.CUdeviceptr(address) for address in side]
        for side in ((device, host + 500, device + 900), (host, device + 100, device + 800))
    )
    attributes = [cu.CUmemcpyAttributes()]
    call(cu.cuMemcpyBatchAsync, to, source, [100, 20, 3], 3, attributes, [0], 1, stream)


def copies_of_arrays_and_between_peers():
    device, host = call(cu.cuMemAlloc, 1000), call(cu.cuMemAllocHost, 1000)
    array, context = call(cu.cuArray3DCreate, array_shape()), call(cu.cuCtxGetCurrent)
    call(cu.cuMemcpyHtoA, array, 0, host, 8)
    call(cu.cuMemcpyAtoH, host, array, 0, 16)
    call(cu.cuMemcpyDtoA, array, 0, device, 32)
    call(cu.cuMemcpyAtoD, device, array, 0, 64)
    call(cu.cuMemcpyAtoA, array, 0, array, 512, 128)
    call(cu.cuMemcpyPeer, device, context, int(device) + 500, context, 256)
    rows = {
        "srcMemoryType": cu.CUmemorytype.CU_MEMORYTYPE_HOST,
        "dstMemoryType": cu.CUmemorytype.CU_MEMORYTYPE_DEVICE,
        "srcHost": host,
        "dstDevice": device,
        **dict.fromkeys(("srcPitch", "dstPitch", "WidthInBytes", "Height"), 10),
    }
    layers = dict.fromkeys(("srcHeight", "dstHeight", "Depth"), 10)
    call(cu.cuMemcpy2DUnaligned, filled(cu.CUDA_MEMCPY2D(), **rows))
    call(cu.cuMemcpy3D, filled(cu.CUDA_MEMCPY3D(), **rows, **layers))
    call(cu.cuMemcpy3DPeer, filled(cu.CUDA_MEMCPY3D_PEER(), **rows, **layers))
    call(cu.cuMemsetD16, device, 0, 500)
    for fill, width in ((cu.cuMemsetD2D8, 100), (cu.cuMemsetD2D16, 50), (cu.cuMemsetD2D32, 25)):
        call(fill, device, 100, 0, width, 10)


def box(to, source, *extent):
    copy = cu.CUDA_MEMCPY3D_BATCH_OP()
    filled(copy.extent, **dict(zip(("width", "height", "depth"), extent, strict=True)))
    for side, operand in ((copy.dst, to), (copy.src, source)):
        if isinstance(operand, cu.CUarray):
            side.type = cu.CUmemcpy3DOperandType.CU_MEMCPY_OPERAND_TYPE_ARRAY
            side.op.array.array = operand
        else:
            side.type = cu.CUmemcpy3DOperandType.CU_MEMCPY_OPERAND_TYPE_POINTER
            side.op.ptr.ptr = operand
    return copy


def batch_of_boxes():
    device, host = call(cu.cuMemAlloc, 1000), call(cu.cuMemAllocHost, 1000)
    array = call(cu.cuArray3DCreate, array_shape())
    boxes = [box(device, host, 10, 10, 10), box(host, array, 5, 3, 1), box(array, device, 7, 1, 1)]
    call(cu.cuMemcpy3DBatchAsync, len(boxes), boxes, 0, stream)


def host_vmm():
    physical(place(HOST), 2 * MIB)
    call(cu.cuMemRelease, physical(place(HOST), 4 * MIB))


def destroyed_pool():
    pool = call(cu.cuMemPoolCreate, pool_properties(place(DEVICE, 1)))
    blocks = [call(cu.cuMemAllocFromPoolAsync, size, pool, stream) for size in (10, 200)]
    call(cu.cuMemPoolDestroy, pool)
    for block in blocks:
        call(cu.cuMemFreeAsync, block, stream)
    successor = call(cu.cuMemPoolCreate, pool_properties(place(DEVICE, 0)))
    call(cu.cuMemAllocFromPoolAsync, 3000, successor, stream)


def pool_that_cannot_be_destroyed():
    call(cu.cuMemAllocAsync, MIB, stream)
    (error,) = cu.cuMemPoolDestroy(call(cu.cuDeviceGetDefaultMemPool, 0))
    assert error == cu.CUresult.CUDA_ERROR_INVALID_VALUE


def replaced_device_pool():
    call(cu.cuDeviceSetMemPool, 0, call(cu.cuMemPoolCreate, pool_properties(place(DEVICE))))
    call(cu.cuCtxSetCurrent, call(cu.cuDevicePrimaryCtxRetain, 1))
    call(cu.cuMemAllocAsync, 1000, stream)  # On the stream's device, not the current one.
    call(cu.cuMemAllocFromPoolAsync, 20, call(cu.cuDeviceGetDefaultMemPool, 1), stream)


def async_free_of_a_plain_block():
    call(cu.cuMemFreeAsync, call(cu.cuMemAlloc, 1000), stream)


def reimported_handle():
    handle = physical(place(DEVICE), 2 * MIB, requestedHandleTypes=DESCRIPTOR)
    descriptor = call(cu.cuMemExportToShareableHandle, handle, DESCRIPTOR, 0)
    call(cu.cuMemRelease, call(cu.cuMemImportFromShareableHandle, descriptor, DESCRIPTOR))


def closed_descriptors():
    for size, is_closed in ((2 * MIB, False), (4 * MIB, True)):
        handle = physical(place(DEVICE), size, requestedHandleTypes=DESCRIPTOR)
        descriptor = call(cu.cuMemExportToShareableHandle, handle, DESCRIPTOR, 0)
        call(cu.cuMemRelease, handle)
        if is_closed:
            os.close(descriptor)


def external_memory():
    call(cu.cuMemAlloc, 10)
    memory = call(
        cu.cuImportExternalMemory, filled(cu.CUDA_EXTERNAL_MEMORY_HANDLE_DESC(), size=MIB)
    )
    part = filled(cu.CUDA_EXTERNAL_MEMORY_BUFFER_DESC(), size=4096)
    address = call(cu.cuExternalMemoryGetMappedBuffer, memory, part)
    call(cu.cuMemsetD8, address, 0, 4096)
    call(cu.cuMemFree, address)
    call(cu.cuImportExternalMemory, filled(cu.CUDA_EXTERNAL_MEMORY_HANDLE_DESC(), size=2 * MIB))
    call(cu.cuDestroyExternalMemory, memory)


def failed_calls():
    address, handle = call(cu.cuMemAlloc, 1000), physical(place(DEVICE), 4 * MIB)
    mapped = call(cu.cuMemAddressReserve, 4 * MIB, 0, 0, 0)
    call(cu.cuMemMap, mapped, 4 * MIB, 0, handle, 0)
    call(cu.cuMemRelease, handle)
    primary = call(cu.cuCtxGetCurrent)
    results = [
        cu.cuMemAlloc(0),
        cu.cuMemAllocHost(1 << 45),
        cu.cuMemAllocManaged(1 << 45, 1),
        cu.cuMemAllocAsync(1 << 45, stream),
        cu.cuMemUnmap(mapped, 2 * MIB),
        cu.cuCtxDestroy(primary),
        cu.cuDevicePrimaryCtxRelease(1),
    ]
    call(cu.cuCtxSetCurrent, 0)
    results.append(cu.cuMemFree(address))
    assert cu.CUresult.CUDA_SUCCESS not in [result[0] for result in results]


globals()[sys.argv[1]]()
