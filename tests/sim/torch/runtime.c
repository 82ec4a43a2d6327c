/* The runtime calls that PyTorch makes beyond those of the scenarios. Any thread. */
#include "tests/sim/runtime/runtime.h"

#include <dlfcn.h>

static void *driver_export(const char *name)
{
    return dlsym(dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD), name);
}

#define DRIVER(name)                         \
    ({                                       \
        static void *_Atomic function;       \
        if (!function)                       \
            function = driver_export(#name); \
        (typeof(&(name)))function;           \
    })

static int attribute(CUdevice_attribute which, int device)
{
    int value = 0;
    driver.DeviceGetAttribute(&value, which, device);
    return value;
}

#define READ(name) attribute(CU_DEVICE_ATTRIBUTE_##name, device)

static CUresult get_properties(struct cudaDeviceProp *properties, int device)
{
    *properties = (struct cudaDeviceProp){
        .major = READ(COMPUTE_CAPABILITY_MAJOR),
        .minor = READ(COMPUTE_CAPABILITY_MINOR),
        .multiProcessorCount = READ(MULTIPROCESSOR_COUNT),
        .warpSize = READ(WARP_SIZE),
        .maxThreadsPerBlock = READ(MAX_THREADS_PER_BLOCK),
        .maxThreadsPerMultiProcessor = READ(MAX_THREADS_PER_MULTIPROCESSOR),
        .maxBlocksPerMultiProcessor = READ(MAX_BLOCKS_PER_MULTIPROCESSOR),
        .maxThreadsDim = {READ(MAX_BLOCK_DIM_X), READ(MAX_BLOCK_DIM_Y), READ(MAX_BLOCK_DIM_Z)},
        .maxGridSize = {READ(MAX_GRID_DIM_X), READ(MAX_GRID_DIM_Y), READ(MAX_GRID_DIM_Z)},
        .sharedMemPerBlock = READ(MAX_SHARED_MEMORY_PER_BLOCK),
        .sharedMemPerMultiprocessor = READ(MAX_SHARED_MEMORY_PER_MULTIPROCESSOR),
        .regsPerBlock = READ(MAX_REGISTERS_PER_BLOCK),
        .regsPerMultiprocessor = READ(MAX_REGISTERS_PER_MULTIPROCESSOR),
        .l2CacheSize = READ(L2_CACHE_SIZE),
        .unifiedAddressing = READ(UNIFIED_ADDRESSING),
        .pciBusID = READ(PCI_BUS_ID),
    };
    DRIVER(cuDeviceGetName)(properties->name, sizeof properties->name, device);
    DRIVER(cuDeviceGetUuid_v2)(&properties->uuid, device);
    return DRIVER(cuDeviceTotalMem_v2)(&properties->totalGlobalMem, device);
}

static CUresult get_pointer_attributes(struct cudaPointerAttributes *out, const void *pointer)
{
    unsigned type = 0;
    int is_managed = 0;
    *out = (struct cudaPointerAttributes){0};
    CUpointer_attribute asked[] = {
        CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
        CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
        CU_POINTER_ATTRIBUTE_HOST_POINTER};
    void *answers[] = {&type, &is_managed, &out->device, &out->devicePointer, &out->hostPointer};
    CUresult result = DRIVER(cuPointerGetAttributes)(sizeof asked / sizeof *asked, asked, answers,
                                                     (CUdeviceptr)pointer);
    out->type = is_managed ? cudaMemoryTypeManaged : (enum cudaMemoryType)type;
    return result;
}

static CUresult describe_any_kernel(struct cudaFuncAttributes *attributes)
{
    int device = 0;
    CUresult result = driver.CtxGetDevice(&device);
    int capability = READ(COMPUTE_CAPABILITY_MAJOR) * 10 + READ(COMPUTE_CAPABILITY_MINOR);
    *attributes = (struct cudaFuncAttributes){.maxThreadsPerBlock = READ(MAX_THREADS_PER_BLOCK),
                                              .ptxVersion = capability,
                                              .binaryVersion = capability};
    return result;
}

EXPORT_WITHOUT_CONTEXT(cudaGetDeviceProperties, (struct cudaDeviceProp * properties, int device),
                       get_properties(properties, device))
EXPORT_WITHOUT_CONTEXT(cudaDeviceGetPCIBusId, (char *text, int length, int device),
                       DRIVER(cuDeviceGetPCIBusId)(text, length, device))
EXPORT_WITHOUT_CONTEXT(cudaDeviceCanAccessPeer, (int *can, int device, int peer),
                       DRIVER(cuDeviceCanAccessPeer)(can, device, peer))
EXPORT_WITHOUT_CONTEXT(cudaThreadExchangeStreamCaptureMode, (enum cudaStreamCaptureMode * mode),
                       DRIVER(cuThreadExchangeStreamCaptureMode)((CUstreamCaptureMode *)mode))
EXPORT_WITHOUT_CONTEXT(cudaPointerGetAttributes,
                       (struct cudaPointerAttributes * attributes, const void *pointer),
                       get_pointer_attributes(attributes, pointer))

EXPORT(cudaDeviceGetStreamPriorityRange, (int *least, int *greatest),
       DRIVER(cuCtxGetStreamPriorityRange)(least, greatest))
EXPORT(cudaStreamCreateWithPriority, (cudaStream_t * stream, unsigned flags, int priority),
       DRIVER(cuStreamCreateWithPriority)(stream, flags, priority))
EXPORT(cudaStreamGetPriority, (cudaStream_t stream, int *priority),
       DRIVER(cuStreamGetPriority)(stream, priority))
EXPORT(cudaEventRecordWithFlags, (cudaEvent_t event, cudaStream_t stream, unsigned flags),
       DRIVER(cuEventRecordWithFlags)(event, stream, flags))
EXPORT(cudaGraphGetNodes, (cudaGraph_t graph, cudaGraphNode_t *nodes, size_t *count),
       DRIVER(cuGraphGetNodes)(graph, nodes, count))
EXPORT(cudaDeviceGetGraphMemAttribute,
       (int device, enum cudaGraphMemAttributeType which, void *value),
       DRIVER(cuDeviceGetGraphMemAttribute)(device, (CUgraphMem_attribute)which, value))
#if CUDART_VERSION >= 13000
EXPORT(cudaStreamGetCaptureInfo,
       (cudaStream_t stream, enum cudaStreamCaptureStatus *status, unsigned long long *id,
        cudaGraph_t *graph, const cudaGraphNode_t **nodes, const cudaGraphEdgeData **edges,
        size_t *count),
       DRIVER(cuStreamGetCaptureInfo_v3)(stream, (CUstreamCaptureStatus *)status, (cuuint64_t *)id,
                                         graph, nodes, (const CUgraphEdgeData **)edges, count))
#endif

/* Kernels do nothing here, so all are alike and need no resources. */
EXPORT(cudaFuncGetAttributes, (struct cudaFuncAttributes * attributes, const void *stub),
       ((void)stub, describe_any_kernel(attributes)))
EXPORT(cudaFuncSetAttribute, (const void *stub, enum cudaFuncAttribute which, int value),
       ((void)stub, (void)which, (void)value, CUDA_SUCCESS))
EXPORT(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags,
       (int *blocks, const void *stub, int threads, size_t shared, unsigned flags),
       ((void)stub, (void)threads, (void)shared, (void)flags, *blocks = 1, CUDA_SUCCESS))
