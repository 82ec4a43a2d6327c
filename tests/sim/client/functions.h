/* A client's table of driver functions, and the routes by which it can be filled. The simulated
 * runtime and the scenarios use it, with a real driver too. Fill it before any thread reads it. */
#pragma once

#define __CUDA_API_VERSION_INTERNAL /* Declares every ABI under its exported name. */
#include <cuda.h>
#include <stdbool.h>

/* X(base name, suffix of the export, version to look up). The versions are those that NVIDIA's
 * runtime asks for, where it asks. */
// clang-format off
#define DRIVER_FUNCTIONS(X) \
    X(Init, , 2000) X(DriverGetVersion, , 2020) X(GetErrorName, , 6000) \
    X(GetProcAddress, _v2, 12000) \
    X(DeviceGetCount, , 2000) X(DeviceGetAttribute, , 2000) \
    X(DevicePrimaryCtxRetain, , 7000) X(DevicePrimaryCtxRelease, , 7000) \
    X(DevicePrimaryCtxReset, , 7000) X(DevicePrimaryCtxGetState, , 7000) \
    X(CtxCreate, _v2, 3020) X(CtxDestroy, _v2, 4000) X(CtxDetach, , 2000) \
    X(CtxSetCurrent, , 4000) X(CtxGetCurrent, , 4000) X(CtxGetDevice, , 2000) \
    X(CtxSynchronize, , 2000) \
    X(MemGetInfo, _v2, 3020) X(MemAlloc, _v2, 3020) X(MemAllocPitch, _v2, 3020) \
    X(MemAllocManaged, , 6000) X(MemFree, _v2, 3020) \
    X(MemAllocHost, _v2, 3020) X(MemHostAlloc, , 2020) X(MemFreeHost, , 2000) \
    X(MemHostRegister, _v2, 6050) X(MemHostUnregister, , 4000) \
    X(ArrayCreate, _v2, 3020) X(Array3DCreate, _v2, 3020) X(ArrayDestroy, , 2000) \
    X(MipmappedArrayCreate, , 5000) X(MipmappedArrayDestroy, , 5000) \
    X(MemAllocAsync, , 11020) X(MemAllocFromPoolAsync, , 11020) X(MemFreeAsync, , 11020) \
    X(MemPoolCreate, , 11020) X(MemPoolDestroy, , 11020) X(MemPoolTrimTo, , 11020) \
    X(MemPoolSetAttribute, , 11020) X(MemPoolGetAttribute, , 11020) \
    X(DeviceGetDefaultMemPool, , 11020) \
    X(MemCreate, , 10020) X(MemRelease, , 10020) X(MemRetainAllocationHandle, , 11000) \
    X(MemAddressReserve, , 10020) X(MemAddressFree, , 10020) \
    X(MemMap, , 10020) X(MemUnmap, , 10020) X(MemSetAccess, , 10020) \
    X(MemExportToShareableHandle, , 10020) X(MemImportFromShareableHandle, , 10020) \
    X(IpcGetMemHandle, , 4010) X(IpcOpenMemHandle, _v2, 11000) X(IpcCloseMemHandle, , 4010) \
    X(StreamCreate, , 2000) X(StreamDestroy, _v2, 4000) \
    X(StreamSynchronize, , 7000) X(StreamQuery, , 7000) X(StreamWaitEvent, , 7000) \
    X(StreamBeginCapture, _v2, 10010) X(StreamEndCapture, , 10000) X(StreamIsCapturing, , 10000) \
    X(EventCreate, , 2000) X(EventDestroy, _v2, 4000) X(EventRecord, , 7000) \
    X(EventSynchronize, , 2000) X(EventQuery, , 2000) X(EventElapsedTime, , 2000) \
    X(GraphInstantiateWithFlags, , 11040) X(GraphLaunch, , 10000) X(GraphDestroy, , 10000) \
    X(GraphExecDestroy, , 10000) X(DeviceGraphMemTrim, , 11040) \
    X(ModuleLoadData, , 2000) X(ModuleGetFunction, , 2000) X(ModuleUnload, , 2000) \
    X(LibraryLoadData, , 12000) X(LibraryGetKernel, , 12000) \
    X(LaunchKernel, , 7000) X(LaunchKernelEx, , 11060) X(LaunchCooperativeKernel, , 9000) \
    X(LaunchHostFunc, , 10000) \
    X(Memcpy, , 7000) X(MemcpyAsync, , 7000) X(MemcpyHtoD, _v2, 7000) X(MemcpyDtoH, _v2, 7000) \
    X(MemcpyDtoD, _v2, 7000) X(MemcpyHtoDAsync, _v2, 7000) X(Memcpy2D, _v2, 7000) \
    X(MemsetD8, _v2, 7000) X(MemsetD8Async, , 7000) X(MemsetD32, _v2, 7000)
// clang-format on

struct driver_functions {
#define MEMBER(name, suffix, version) __typeof__(cu##name##suffix) *name;
    DRIVER_FUNCTIONS(MEMBER)
#undef MEMBER
    /* From gpusim.h. With a real driver they do nothing. */
    void (*label)(const char *label);
    void (*permit_context)(void);
};

enum route {
    ROUTE_DLSYM,
    ROUTE_LOOK_UP,            /* cuGetProcAddress_v2, which itself comes from dlsym. */
    ROUTE_LOOK_UP_V1,         /* The first form, found through the second. */
    ROUTE_LOOK_UP_PER_THREAD, /* The _ptsz and _ptds twins. */
};

/* Returns NULL, or the name of the library or function that is missing. */
const char *driver_functions_load(struct driver_functions *functions, enum route route);
