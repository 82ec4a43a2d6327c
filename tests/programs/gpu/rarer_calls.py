"""Correct but less common uses of the driver. The argument names the function to run."""

import sys

from bindings import call, filled
from cuda.bindings import driver as cu

MIB = 1 << 20
PINNED = cu.CUmemAllocationType.CU_MEM_ALLOCATION_TYPE_PINNED
MANAGED = cu.CUmemAllocationType.CU_MEM_ALLOCATION_TYPE_MANAGED
DEVICE = cu.CUmemLocationType.CU_MEM_LOCATION_TYPE_DEVICE
HOST = cu.CUmemLocationType.CU_MEM_LOCATION_TYPE_HOST_NUMA
DESCRIPTOR = cu.CUmemAllocationHandleType.CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR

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
    shape = {f"{level}Dim{axis}": 1 for level in ("grid", "block") for axis in "XYZ"}
    parameters = filled(cu.CUDA_KERNEL_NODE_PARAMS(), func=function, **shape)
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


def external_memory():
    call(cu.cuMemAlloc, 10)
    memory = call(
        cu.cuImportExternalMemory, filled(cu.CUDA_EXTERNAL_MEMORY_HANDLE_DESC(), size=MIB)
    )
    part = filled(cu.CUDA_EXTERNAL_MEMORY_BUFFER_DESC(), size=4096)
    address = call(cu.cuExternalMemoryGetMappedBuffer, memory, part)
    call(cu.cuMemsetD8, address, 0, 4096)
    call(cu.cuMemFree, address)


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
