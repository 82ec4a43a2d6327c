#include "tests/sim/driver/share.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/sim/driver/pool.h"

struct CUextMemory_st {
    struct object object;
    uint64_t bytes;
};

static struct object_kind externals = {.size = sizeof(struct CUextMemory_st)};

struct ticket ticket_for(const struct object *object, const struct device *device, uint64_t bytes)
{
    enum { LOCATION_TYPE_HOST = 2 }; /* Not in the first CUDA 12 headers. */
    struct ticket ticket = {.exporter = getpid(), .id = object->id, .bytes = bytes};
    ticket.location.type = device ? CU_MEM_LOCATION_TYPE_DEVICE : LOCATION_TYPE_HOST;
    ticket.location.id = device ? device_ordinal(device) : 0;
    return ticket;
}

bool ticket_is_ours(const struct ticket *ticket)
{
    return ticket->exporter == getpid();
}

struct device *ticket_device(const struct ticket *ticket)
{
    struct device *device = NULL;
    location_device(ticket->location, &device);
    return device;
}

CUresult ticket_to_descriptor(int *descriptor, CUmemAllocationHandleType type, struct ticket ticket)
{
    REQUIRE(descriptor && type == CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, INVALID_VALUE);
    *descriptor = memfd_create("gpusim", MFD_CLOEXEC);
    REQUIRE(write(*descriptor, &ticket, sizeof ticket) == sizeof ticket, OPERATING_SYSTEM);
    return CUDA_SUCCESS;
}

CUresult ticket_from_descriptor(struct ticket *ticket, void *descriptor,
                                CUmemAllocationHandleType type)
{
    REQUIRE(type == CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, INVALID_VALUE);
    REQUIRE(pread((intptr_t)descriptor, ticket, sizeof *ticket, 0) == sizeof *ticket,
            INVALID_VALUE);
    return CUDA_SUCCESS;
}

static CUresult export_block(void *handle, CUdeviceptr address, enum origin origin)
{
    const struct block *block = block_overlapping(address, 1);
    REQUIRE(handle && block && block->origin == origin, INVALID_VALUE);
    struct ticket ticket = ticket_for(&block->object, block->device, block->bytes);
    memset(handle, 0, CU_IPC_HANDLE_SIZE);
    memcpy(handle, &ticket, sizeof ticket);
    return CUDA_SUCCESS;
}

static CUresult import_block(CUdeviceptr *address, const void *handle, enum origin origin)
{
    CUcontext context;
    TRY(context_current(&context));
    REQUIRE(address && handle, INVALID_VALUE);
    struct ticket ticket;
    memcpy(&ticket, handle, sizeof ticket);
    REQUIRE(ticket.bytes, INVALID_VALUE);
    REQUIRE(!ticket_is_ours(&ticket), INVALID_CONTEXT);
    uint64_t exporter = (uint64_t)ticket.exporter << 32 | ticket.id;
    struct block *block = NULL;
    FOR_EACH (struct block *, open, &blocks)
        if (open->origin == ORIGIN_IPC && open->exporter == exporter && open->context == context)
            block = open;
    REQUIRE(block || (block = block_new(origin, 0, ticket.bytes)), OUT_OF_MEMORY);
    block->device = ticket_device(&ticket);
    block->context = origin == ORIGIN_IPC ? context : NULL;
    block->exporter = exporter;
    block->opens++;
    *address = block->address;
    return CUDA_SUCCESS;
}

static CUresult open_handle(CUdeviceptr *address, const CUipcMemHandle *handle, unsigned flags)
{
    REQUIRE(flags <= CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS, INVALID_VALUE);
    return import_block(address, handle, ORIGIN_IPC);
}

EXPORT(cuIpcGetMemHandle, (CUipcMemHandle * handle, CUdeviceptr address),
       export_block(handle, address, ORIGIN_PLAIN))
EXPORT(cuIpcOpenMemHandle, (CUdeviceptr * address, CUipcMemHandle handle, unsigned flags),
       open_handle(address, &handle, flags))
EXPORT(cuIpcOpenMemHandle_v2, (CUdeviceptr * address, CUipcMemHandle handle, unsigned flags),
       open_handle(address, &handle, flags))
EXPORT(cuMemPoolExportPointer, (CUmemPoolPtrExportData * data, CUdeviceptr address),
       export_block(data, address, ORIGIN_POOL))

CUresult cuIpcCloseMemHandle(CUdeviceptr address)
{
    ENTER();
    struct block *block = block_starting_at(address);
    REQUIRE(block && block->origin == ORIGIN_IPC, INVALID_VALUE);
    if (--block->opens == 0)
        block_delete(block);
    return CUDA_SUCCESS;
}

CUresult cuMemPoolExportToShareableHandle(void *shareable, CUmemoryPool pool,
                                          CUmemAllocationHandleType type, unsigned long long flags)
{
    ENTER();
    TRY(pool_check(pool));
    REQUIRE(flags == 0 && (pool->properties.handleTypes & type), INVALID_VALUE);
    return ticket_to_descriptor(shareable, type, ticket_for(&pool->object, pool->device, 0));
}

CUresult cuMemPoolImportFromShareableHandle(CUmemoryPool *pool, void *shareable,
                                            CUmemAllocationHandleType type,
                                            unsigned long long flags)
{
    ENTER();
    struct ticket ticket;
    REQUIRE(flags == 0, INVALID_VALUE);
    TRY(ticket_from_descriptor(&ticket, shareable, type));
    TRY(pool_create(pool, &(CUmemPoolProps){.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                                            .location = ticket.location}));
    (*pool)->imported = true;
    return CUDA_SUCCESS;
}

CUresult cuMemPoolImportPointer(CUdeviceptr *address, CUmemoryPool pool,
                                CUmemPoolPtrExportData *data)
{
    ENTER();
    TRY(pool_check(pool));
    REQUIRE(pool->imported, INVALID_VALUE);
    return import_block(address, data, ORIGIN_IMPORT);
}

CUresult cuImportExternalMemory(CUexternalMemory *memory,
                                const CUDA_EXTERNAL_MEMORY_HANDLE_DESC *description)
{
    ENTER();
    REQUIRE(memory && description && description->size, INVALID_VALUE);
    *memory = object_new(&externals);
    (*memory)->bytes = description->size;
    return CUDA_SUCCESS;
}

static CUresult map_buffer(CUdeviceptr *address, uint64_t bytes)
{
    CUcontext context;
    TRY(context_current(&context));
    REQUIRE(address && bytes, INVALID_VALUE);
    struct block *block = block_new(ORIGIN_IMPORT, 0, bytes);
    REQUIRE(block, OUT_OF_MEMORY);
    block->context = context;
    block->device = context->device;
    *address = block->address;
    return CUDA_SUCCESS;
}

CUresult cuExternalMemoryGetMappedBuffer(CUdeviceptr *address, CUexternalMemory memory,
                                         const CUDA_EXTERNAL_MEMORY_BUFFER_DESC *buffer)
{
    ENTER();
    REQUIRE(object_is(memory, &externals), INVALID_HANDLE);
    REQUIRE(buffer && buffer->offset + buffer->size <= memory->bytes, INVALID_VALUE);
    return map_buffer(address, buffer->size);
}

/* No graphics API is simulated: a resource's handle is its size, and each call maps it anew. */
EXPORT(cuGraphicsResourceGetMappedPointer_v2,
       (CUdeviceptr * address, size_t *bytes, CUgraphicsResource resource),
       bytes ? map_buffer(address, *bytes = (uintptr_t)resource) : CUDA_ERROR_INVALID_VALUE)

CUresult cuDestroyExternalMemory(CUexternalMemory memory)
{
    ENTER();
    REQUIRE(object_is(memory, &externals), INVALID_HANDLE);
    object_delete(memory);
    return CUDA_SUCCESS;
}
