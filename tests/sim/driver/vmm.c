/* Virtual memory management. Memory from cuMemCreate lives until every reference to its handle,
 * every mapping and its exported descriptor are gone. Two mappings do not share their bytes. */
#include <string.h>
#include <sys/stat.h>

#include "tests/sim/driver/array.h"
#include "tests/sim/driver/pool.h"
#include "tests/sim/driver/share.h"
#include "tests/sim/driver/stream.h"

enum { PAGE = 2 << 20 };

struct physical {
    struct object object;
    CUmemAllocationProp properties;
    uint64_t bytes;
    struct device *device;
    struct site *site; /* NULL for memory that another process exported. */
    unsigned references, mappings;
    int descriptor;
    ino_t descriptor_inode; /* 0 unless exported. */
};

struct reservation {
    struct object object;
    CUdeviceptr address;
    uint64_t bytes;
};

/* A mapped region of an array. Regions that start at different places are taken not to overlap. */
struct tile {
    struct object object;
    CUarray array;
    unsigned start[5];
    struct physical *physical;
};

static struct object_kind tiles = {.size = sizeof(struct tile)};
static struct object_kind physicals = {.size = sizeof(struct physical)};
static struct object_kind reservations = {.size = sizeof(struct reservation)};

static ino_t inode_of(int descriptor)
{
    struct stat status;
    return fstat(descriptor, &status) == 0 ? status.st_ino : 0;
}

static void delete_if_unused(struct physical *physical)
{
    bool exported =
        physical->descriptor_inode && inode_of(physical->descriptor) == physical->descriptor_inode;
    if (physical->references || physical->mappings || exported)
        return;
    if (physical->site)
        ledger_remove(physical->site, physical->bytes);
    if (physical->site && physical->device)
        memory_give_back(physical->device, physical->bytes);
    object_delete(physical);
}

void vmm_notice_closed_descriptors(void)
{
    FOR_EACH (struct physical *, physical, &physicals)
        delete_if_unused(physical);
}

static CUresult find(CUmemGenericAllocationHandle handle, struct physical **physical)
{
    *physical = (struct physical *)handle;
    REQUIRE(object_is(*physical, &physicals) && (*physical)->references, INVALID_VALUE);
    return CUDA_SUCCESS;
}

static struct physical *new_physical(struct device *device, uint64_t bytes)
{
    struct physical *physical = object_new(&physicals);
    physical->device = device;
    physical->bytes = bytes;
    physical->references = 1;
    return physical;
}

CUresult cuMemGetAllocationGranularity(size_t *bytes, const CUmemAllocationProp *properties,
                                       CUmemAllocationGranularity_flags option)
{
    ENTER();
    REQUIRE(bytes && properties && option <= CU_MEM_ALLOC_GRANULARITY_RECOMMENDED, INVALID_VALUE);
    *bytes = PAGE;
    return CUDA_SUCCESS;
}

CUresult cuMemCreate(CUmemGenericAllocationHandle *handle, size_t bytes,
                     const CUmemAllocationProp *properties, unsigned long long flags)
{
    ENTER();
    REQUIRE(handle && properties && bytes && bytes % PAGE == 0 && flags == 0, INVALID_VALUE);
    struct device *device;
    TRY(location_device(properties->location, &device));
    TRY(device ? memory_take(device, bytes) : memory_check_host_request(bytes));
    struct physical *physical = new_physical(device, bytes);
    physical->properties = *properties;
    physical->site = ledger_add(device ? &device->space : &ledger.pinned, this_thread.label, bytes);
    *handle = (uintptr_t)physical;
    return CUDA_SUCCESS;
}

CUresult cuMemRelease(CUmemGenericAllocationHandle handle)
{
    ENTER();
    struct physical *physical;
    TRY(find(handle, &physical));
    physical->references--;
    delete_if_unused(physical);
    return CUDA_SUCCESS;
}

CUresult cuMemRetainAllocationHandle(CUmemGenericAllocationHandle *handle, void *address)
{
    ENTER();
    struct block *block = block_overlapping((CUdeviceptr)address, 1);
    REQUIRE(handle && block && block->origin == ORIGIN_MAPPING, INVALID_VALUE);
    block->physical->references++;
    *handle = (uintptr_t)block->physical;
    return CUDA_SUCCESS;
}

CUresult cuMemGetAllocationPropertiesFromHandle(CUmemAllocationProp *properties,
                                                CUmemGenericAllocationHandle handle)
{
    ENTER();
    struct physical *physical;
    TRY(find(handle, &physical));
    REQUIRE(properties, INVALID_VALUE);
    *properties = physical->properties;
    return CUDA_SUCCESS;
}

CUresult cuMemAddressReserve(CUdeviceptr *address, size_t bytes, size_t alignment, CUdeviceptr hint,
                             unsigned long long flags)
{
    ENTER();
    (void)hint;
    REQUIRE(address && bytes && bytes % PAGE == 0 && flags == 0, INVALID_VALUE);
    REQUIRE(alignment <= PAGE, NOT_SUPPORTED);
    REQUIRE((*address = address_take(bytes)), OUT_OF_MEMORY);
    struct reservation *reservation = object_new(&reservations);
    reservation->address = *address;
    reservation->bytes = bytes;
    return CUDA_SUCCESS;
}

static struct reservation *reservation_around(CUdeviceptr address, uint64_t bytes)
{
    FOR_EACH (struct reservation *, each, &reservations)
        if (address >= each->address && address + bytes <= each->address + each->bytes)
            return each;
    return NULL;
}

CUresult cuMemAddressFree(CUdeviceptr address, size_t bytes)
{
    ENTER();
    struct reservation *reservation = reservation_around(address, bytes);
    REQUIRE(reservation && reservation->bytes == bytes, INVALID_VALUE);
    REQUIRE(!block_overlapping(address, bytes), INVALID_VALUE);
    address_give_back(address, bytes);
    object_delete(reservation);
    return CUDA_SUCCESS;
}

CUresult cuMemMap(CUdeviceptr address, size_t bytes, size_t offset,
                  CUmemGenericAllocationHandle handle, unsigned long long flags)
{
    ENTER();
    struct physical *physical;
    TRY(find(handle, &physical));
    REQUIRE(bytes && (address | bytes) % PAGE == 0 && !offset && !flags, INVALID_VALUE);
    REQUIRE(bytes <= physical->bytes && reservation_around(address, bytes), INVALID_VALUE);
    REQUIRE(!block_overlapping(address, bytes), INVALID_VALUE);
    struct block *block = block_new(ORIGIN_MAPPING, address, bytes);
    block->physical = physical;
    block->device = physical->device;
    block->on_host = !physical->device;
    physical->mappings++;
    return CUDA_SUCCESS;
}

static bool is_whole_mappings(CUdeviceptr address, uint64_t bytes)
{
    CUdeviceptr end = address + bytes;
    for (const struct block *block; address < end; address += block->bytes)
        if (!(block = block_starting_at(address)) || block->origin != ORIGIN_MAPPING)
            return false;
    return bytes && address == end;
}

CUresult cuMemUnmap(CUdeviceptr address, size_t bytes)
{
    ENTER();
    REQUIRE(is_whole_mappings(address, bytes), INVALID_VALUE);
    for (struct block *block; (block = block_overlapping(address, bytes));) {
        struct physical *physical = block->physical;
        block_delete(block);
        physical->mappings--;
        delete_if_unused(physical);
    }
    return CUDA_SUCCESS;
}

EXPORT(cuMemSetAccess,
       (CUdeviceptr address, size_t bytes, const CUmemAccessDesc *access, size_t count),
       access &&count &&is_whole_mappings(address, bytes) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE)

static void unmap_tile(struct tile *tile)
{
    tile->physical->mappings--;
    delete_if_unused(tile->physical);
    object_delete(tile);
}

void tiles_end_array(CUarray array)
{
    FOR_EACH (struct tile *, tile, &tiles)
        if (tile->array == array)
            unmap_tile(tile);
}

static CUresult change_tile(const CUarrayMapInfo *change)
{
    CUarray array = change->resource.array;
    REQUIRE(object_is(array, change->resourceType == CU_RESOURCE_TYPE_ARRAY ? &arrays : &mipmaps),
            INVALID_HANDLE);
    unsigned start[5] = {0};
    if (!(array->shape.Flags & CUDA_ARRAY3D_DEFERRED_MAPPING)) {
        REQUIRE(array->shape.Flags & CUDA_ARRAY3D_SPARSE, INVALID_VALUE);
        typeof(change->subresource.miptail) tail = change->subresource.miptail;
        if (change->subresourceType == CU_ARRAY_SPARSE_SUBRESOURCE_TYPE_MIPTAIL)
            memcpy(start, (unsigned[5]){~0U, tail.layer, tail.offset}, sizeof start);
        else
            memcpy(start, &change->subresource.sparseLevel, sizeof start);
    }
    struct physical *physical = NULL;
    if (change->memOperationType == CU_MEM_OPERATION_TYPE_MAP)
        TRY(find(change->memHandle.memHandle, &physical));
    FOR_EACH (struct tile *, tile, &tiles)
        if (tile->array == array && memcmp(tile->start, start, sizeof start) == 0)
            unmap_tile(tile);
    if (physical) {
        struct tile *tile = object_new(&tiles);
        tile->array = array;
        memcpy(tile->start, start, sizeof start);
        tile->physical = physical;
        physical->mappings++;
    }
    return CUDA_SUCCESS;
}

static CUresult change_tiles(const CUarrayMapInfo *changes, unsigned count, CUstream stream)
{
    TRY(stream_use(&stream));
    REQUIRE(changes, INVALID_VALUE);
    for (unsigned i = 0; i < count; i++)
        TRY(change_tile(&changes[i]));
    return CUDA_SUCCESS;
}

EXPORT_TWINS(cuMemMapArrayAsync, _ptsz, (CUarrayMapInfo * changes, unsigned count, CUstream stream),
             change_tiles(changes, count, stream))

CUresult cuMemExportToShareableHandle(void *shareable, CUmemGenericAllocationHandle handle,
                                      CUmemAllocationHandleType type, unsigned long long flags)
{
    ENTER();
    struct physical *physical;
    TRY(find(handle, &physical));
    REQUIRE(flags == 0 && (physical->properties.requestedHandleTypes & type), INVALID_VALUE);
    TRY(ticket_to_descriptor(shareable, type,
                             ticket_for(&physical->object, physical->device, physical->bytes)));
    physical->descriptor = *(int *)shareable;
    physical->descriptor_inode = inode_of(physical->descriptor);
    return CUDA_SUCCESS;
}

CUresult cuMemImportFromShareableHandle(CUmemGenericAllocationHandle *handle, void *shareable,
                                        CUmemAllocationHandleType type)
{
    ENTER();
    struct ticket ticket;
    REQUIRE(handle, INVALID_VALUE);
    TRY(ticket_from_descriptor(&ticket, shareable, type));
    FOR_EACH (struct physical *, physical, &physicals) {
        if (ticket_is_ours(&ticket) && physical->object.id == ticket.id) {
            physical->references++;
            *handle = (uintptr_t)physical;
            return CUDA_SUCCESS;
        }
    }
    struct physical *physical = new_physical(ticket_device(&ticket), ticket.bytes);
    physical->properties =
        (CUmemAllocationProp){.type = CU_MEM_ALLOCATION_TYPE_PINNED, .location = ticket.location};
    *handle = (uintptr_t)physical;
    return CUDA_SUCCESS;
}
