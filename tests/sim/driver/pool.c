#include "tests/sim/driver/pool.h"

#include "tests/sim/driver/graph.h"

/* The second is CU_MEM_ALLOCATION_TYPE_MANAGED, which CUDA 12 headers lack. */
enum { POOL_CHUNK = 32 << 20, ALLOCATION_TYPE_MANAGED = 2 };

struct object_kind pools = {.size = sizeof(struct CUmemPoolHandle_st)};

CUresult location_device(CUmemLocation location, struct device **device)
{
    REQUIRE(location.type != CU_MEM_LOCATION_TYPE_INVALID, INVALID_VALUE);
    *device = NULL;
    return location.type == CU_MEM_LOCATION_TYPE_DEVICE ? device_at(location.id, device)
                                                        : CUDA_SUCCESS;
}

CUresult pool_create(CUmemoryPool *pool, const CUmemPoolProps *properties)
{
    REQUIRE(pool && properties, INVALID_VALUE);
    bool managed = (int)properties->allocType == ALLOCATION_TYPE_MANAGED;
    REQUIRE(managed || properties->allocType == CU_MEM_ALLOCATION_TYPE_PINNED, INVALID_VALUE);
    struct device *device = NULL;
    if (!managed)
        TRY(location_device(properties->location, &device));
    *pool = object_new(&pools);
    (*pool)->properties = *properties;
    (*pool)->device = device;
    (*pool)->space = device ? &device->space : managed ? &ledger.managed : &ledger.pinned;
    return CUDA_SUCCESS;
}

CUresult pool_check(CUmemoryPool pool)
{
    return object_is(pool, &pools) && !pool->destroyed ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

static CUmemoryPool default_pool(struct device *device)
{
    CUmemPoolProps properties = {
        .allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
        .location = {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = device_ordinal(device)},
    };
    if (!device->default_pool)
        pool_create(&device->default_pool, &properties);
    return device->default_pool;
}

static CUmemoryPool current_pool(struct device *device)
{
    return device->current_pool ? device->current_pool : default_pool(device);
}

static void trim(CUmemoryPool pool, uint64_t keep)
{
    if (keep >= pool->reserved)
        return;
    uint64_t reserved = round_up(keep > pool->used ? keep : pool->used, POOL_CHUNK);
    if (pool->device)
        device_give_back(pool->device, USE_POOLS, pool->reserved - reserved);
    pool->reserved = reserved;
}

void pools_trim_to_thresholds(void)
{
    FOR_EACH (CUmemoryPool, pool, &pools)
        trim(pool, pool->release_threshold);
}

static void delete_if_finished(CUmemoryPool pool)
{
    if (pool->destroyed && !pool->used) {
        trim(pool, 0);
        object_delete(pool);
    }
}

void pool_free(struct block *block)
{
    CUmemoryPool pool = block->pool;
    pool->used -= block->bytes;
    block_delete(block);
    delete_if_finished(pool);
}

static CUresult reserve(CUmemoryPool pool, uint64_t bytes)
{
    if (!pool->device)
        TRY(memory_check_host_request(bytes));
    else if (bytes > settings()->capacity)
        return ledger_oom(pool->device, bytes);
    uint64_t needed = round_up(pool->used + bytes, POOL_CHUNK);
    if (needed <= pool->reserved)
        return CUDA_SUCCESS;
    if (pool->device && !device_take(pool->device, USE_POOLS, needed - pool->reserved))
        return ledger_oom(pool->device, bytes);
    pool->reserved = needed;
    if (needed > pool->reserved_high)
        pool->reserved_high = needed;
    return CUDA_SUCCESS;
}

static CUresult capture_allocation(CUdeviceptr *address, size_t bytes, CUmemoryPool pool,
                                   CUstream stream)
{
    CUDA_MEM_ALLOC_NODE_PARAMS parameters = {.poolProps = pool->properties, .bytesize = bytes};
    struct work work;
    TRY(graph_memory_plan(&parameters, &work));
    TRY(capture_append(stream, &work));
    *address = parameters.dptr;
    return CUDA_SUCCESS;
}

/* With `pool` NULL, from the current pool of the stream's device. */
static CUresult allocate(CUdeviceptr *address, size_t bytes, CUmemoryPool pool, CUstream stream)
{
    TRY(stream_use(&stream));
    if (!pool)
        pool = current_pool(stream->context->device);
    TRY(pool_check(pool));
    REQUIRE(address && !pool->imported, INVALID_VALUE);
    if (!bytes) {
        *address = 0;
        return CUDA_SUCCESS;
    }
    if (stream->capture)
        return capture_allocation(address, bytes, pool, stream);
    TRY(reserve(pool, bytes));
    struct block *block = block_new(ORIGIN_POOL, 0, bytes);
    if (!block)
        return ledger_oom(pool->device, bytes);
    block->pool = pool;
    block->device = pool->device ? pool->device : stream->context->device;
    block->on_host = pool->space == &ledger.pinned;
    block_count(block, pool->space, this_thread.label);
    pool->used += bytes;
    if (pool->used > pool->used_high)
        pool->used_high = pool->used;
    *address = block->address;
    return CUDA_SUCCESS;
}

static CUresult free_in_order(CUdeviceptr address, CUstream stream)
{
    TRY(stream_use(&stream));
    const struct block *block = block_starting_at(address);
    REQUIRE(!stream->capture || (block && block->origin == ORIGIN_GRAPH), INVALID_VALUE);
    return stream_submit(stream, &(struct work){CU_GRAPH_NODE_TYPE_MEM_FREE, .freed = address});
}

static CUresult get_pool(CUmemoryPool *pool, CUdevice ordinal,
                         CUmemoryPool (*choose)(struct device *))
{
    struct device *device;
    TRY(device_at(ordinal, &device));
    REQUIRE(pool, INVALID_VALUE);
    *pool = choose(device);
    return CUDA_SUCCESS;
}

EXPORT_TWINS(cuMemAllocAsync, _ptsz, (CUdeviceptr * address, size_t bytes, CUstream stream),
             allocate(address, bytes, NULL, stream))
EXPORT_TWINS(cuMemAllocFromPoolAsync, _ptsz,
             (CUdeviceptr * address, size_t bytes, CUmemoryPool pool, CUstream stream),
             pool ? allocate(address, bytes, pool, stream) : CUDA_ERROR_INVALID_VALUE)
EXPORT_TWINS(cuMemFreeAsync, _ptsz, (CUdeviceptr address, CUstream stream),
             free_in_order(address, stream))
EXPORT(cuMemPoolCreate, (CUmemoryPool * pool, const CUmemPoolProps *properties),
       pool_create(pool, properties))
EXPORT(cuDeviceGetDefaultMemPool, (CUmemoryPool * pool, CUdevice device),
       get_pool(pool, device, default_pool))
EXPORT(cuDeviceGetMemPool, (CUmemoryPool * pool, CUdevice device),
       get_pool(pool, device, current_pool))
EXPORT(cuMemPoolSetAccess, (CUmemoryPool pool, const CUmemAccessDesc *access, size_t count),
       access || !count ? pool_check(pool) : CUDA_ERROR_INVALID_VALUE)

#if CUDA_VERSION >= 13000
/* All host locations share one default pool, and all managed memory another. */
static CUresult get_pool_at(CUmemoryPool *pool, const CUmemLocation *location,
                            CUmemAllocationType type, CUmemoryPool (*choose)(struct device *))
{
    static CUmemoryPool host, managed;
    REQUIRE(pool && location, INVALID_VALUE);
    bool is_managed = type == CU_MEM_ALLOCATION_TYPE_MANAGED;
    if (!is_managed && location->type == CU_MEM_LOCATION_TYPE_DEVICE)
        return get_pool(pool, location->id, choose);
    CUmemoryPool *shared = is_managed ? &managed : &host;
    if (!*shared)
        TRY(pool_create(shared, &(CUmemPoolProps){.allocType = type, .location = *location}));
    *pool = *shared;
    return CUDA_SUCCESS;
}

EXPORT(cuMemGetDefaultMemPool,
       (CUmemoryPool * pool, CUmemLocation *location, CUmemAllocationType type),
       get_pool_at(pool, location, type, default_pool))
EXPORT(cuMemGetMemPool, (CUmemoryPool * pool, CUmemLocation *location, CUmemAllocationType type),
       get_pool_at(pool, location, type, current_pool))
#endif

CUresult cuDeviceSetMemPool(CUdevice ordinal, CUmemoryPool pool)
{
    ENTER();
    struct device *device;
    TRY(device_at(ordinal, &device));
    TRY(pool_check(pool));
    REQUIRE(pool->device == device, INVALID_VALUE);
    device->current_pool = pool;
    return CUDA_SUCCESS;
}

CUresult cuMemPoolDestroy(CUmemoryPool pool)
{
    ENTER();
    TRY(pool_check(pool));
    struct device *device = pool->device;
    REQUIRE(!device || pool != device->default_pool, INVALID_VALUE);
    if (device && device->current_pool == pool)
        device->current_pool = NULL;
    pool->destroyed = true;
    delete_if_finished(pool);
    return CUDA_SUCCESS;
}

CUresult cuMemPoolTrimTo(CUmemoryPool pool, size_t keep)
{
    ENTER();
    TRY(pool_check(pool));
    trim(pool, keep);
    return CUDA_SUCCESS;
}

static uint64_t *counter(CUmemoryPool pool, CUmemPool_attribute attribute)
{
    switch (attribute) {
    case CU_MEMPOOL_ATTR_RELEASE_THRESHOLD:
        return &pool->release_threshold;
    case CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT:
        return &pool->reserved;
    case CU_MEMPOOL_ATTR_RESERVED_MEM_HIGH:
        return &pool->reserved_high;
    case CU_MEMPOOL_ATTR_USED_MEM_CURRENT:
        return &pool->used;
    case CU_MEMPOOL_ATTR_USED_MEM_HIGH:
        return &pool->used_high;
    default:
        return NULL;
    }
}

CUresult cuMemPoolGetAttribute(CUmemoryPool pool, CUmemPool_attribute attribute, void *value)
{
    ENTER();
    TRY(pool_check(pool));
    REQUIRE(value && attribute <= CU_MEMPOOL_ATTR_USED_MEM_HIGH, INVALID_VALUE);
    const uint64_t *figure = counter(pool, attribute);
    if (figure)
        *(cuuint64_t *)value = *figure;
    else
        *(int *)value = 1; /* Every policy of reuse is on. */
    return CUDA_SUCCESS;
}

CUresult cuMemPoolSetAttribute(CUmemoryPool pool, CUmemPool_attribute attribute, void *value)
{
    ENTER();
    TRY(pool_check(pool));
    uint64_t *figure = counter(pool, attribute);
    REQUIRE(value && figure != &pool->used && figure != &pool->reserved, INVALID_VALUE);
    if (figure)
        *figure = *(cuuint64_t *)value;
    return CUDA_SUCCESS;
}
