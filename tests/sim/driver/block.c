#include "tests/sim/driver/block.h"

#include <dlfcn.h>
#include <search.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define ARENA_BYTES (1ULL << 41)
enum { SMALLEST_CLASS = 9, CLASSES = 42, LARGEST_ALIGNMENT = 2 << 20, DISCARD_BYTES = 64 << 10 };

struct free_range {
    CUdeviceptr address;
    struct free_range *next;
};

struct object_kind blocks = {.size = sizeof(struct block)};

static CUdeviceptr arena_start, arena_next, arena_end;
static struct free_range *free_ranges[CLASSES];
static void *tree;

/* Past any preload, because a real device's memory is no anonymous mapping for a profiler to see.
 */
static typeof(syscall) *kernel(void)
{
    static typeof(syscall) *call;
    if (!call)
        call = dlsym(dlopen("libc.so.6", RTLD_LAZY), "syscall");
    return call;
}

static void map_arena(void)
{
    for (uint64_t bytes = ARENA_BYTES; !arena_start && bytes >= LARGEST_ALIGNMENT; bytes /= 2) {
        long address = kernel()(SYS_mmap, NULL, bytes, PROT_READ | PROT_WRITE,
                                MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (address == -1)
            continue;
        madvise((void *)address, bytes, MADV_DONTDUMP);
        arena_start = arena_next = address;
        arena_end = address + bytes;
    }
}

static int size_class(uint64_t bytes)
{
    int class = SMALLEST_CLASS;
    while (1ULL << class < bytes)
        class += 1;
    return class;
}

CUdeviceptr address_take(uint64_t bytes)
{
    if (bytes > ARENA_BYTES)
        return 0;
    int class = size_class(bytes);
    struct free_range *range = free_ranges[class];
    if (range) {
        CUdeviceptr address = range->address;
        free_ranges[class] = range->next;
        free(range);
        return address;
    }
    map_arena();
    uint64_t span = 1ULL << class;
    CUdeviceptr address = round_up(arena_next, span < LARGEST_ALIGNMENT ? span : LARGEST_ALIGNMENT);
    if (address + span > arena_end)
        return 0;
    arena_next = address + span;
    return address;
}

void address_give_back(CUdeviceptr address, uint64_t bytes)
{
    if (bytes >= DISCARD_BYTES)
        madvise((void *)address, bytes, MADV_DONTNEED);
    struct free_range *range = must_allocate(sizeof *range);
    *range = (struct free_range){address, free_ranges[size_class(bytes)]};
    free_ranges[size_class(bytes)] = range;
}

bool address_is_ours(CUdeviceptr address)
{
    return address >= arena_start && address < arena_end;
}

/* Blocks never overlap, so "overlaps" can serve the tree as equality. */
static int compare(const void *left_block, const void *right_block)
{
    const struct block *left = left_block, *right = right_block;
    if (left->address + left->bytes <= right->address)
        return -1;
    return right->address + right->bytes <= left->address;
}

static bool owns_address(enum origin origin)
{
    return origin != ORIGIN_PLAIN && origin != ORIGIN_REGISTERED && origin != ORIGIN_MAPPING;
}

/* A driver maps pinned memory inside its call, through libc, where a profiler sees it. */
static void map_pinned(const struct block *block, int protection)
{
    if (block->origin != ORIGIN_PINNED || block->bytes < DISCARD_BYTES)
        return;
    if (mmap((void *)block->address, block->bytes, protection,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0) == MAP_FAILED)
        abort();
    kernel()(SYS_mprotect, block->address, block->bytes, PROT_READ | PROT_WRITE);
}

struct block *block_new(enum origin origin, CUdeviceptr address, uint64_t bytes)
{
    if (owns_address(origin) && !(address = address_take(bytes)))
        return NULL;
    struct block *block = object_new(&blocks);
    block->origin = origin;
    block->address = address;
    block->bytes = bytes;
    if (!tsearch(block, &tree, compare))
        abort();
    map_pinned(block, PROT_READ | PROT_WRITE);
    return block;
}

struct block *block_overlapping(CUdeviceptr address, uint64_t bytes)
{
    struct block key = {.address = address, .bytes = bytes};
    struct block **found = tfind(&key, &tree, compare);
    return found ? *found : NULL;
}

struct block *block_starting_at(CUdeviceptr address)
{
    struct block *block = block_overlapping(address, 1);
    return block && block->address == address ? block : NULL;
}

void block_count(struct block *block, struct space *space, const char *label)
{
    block->site = ledger_add(space, label, block->bytes);
}

void block_uncount(struct block *block)
{
    if (block->site)
        ledger_remove(block->site, block->bytes);
    block->site = NULL;
}

void block_delete(struct block *block)
{
    block_uncount(block);
    if (block->origin == ORIGIN_PLAIN)
        pages_remove_block(block);
    map_pinned(block, PROT_NONE);
    tdelete(block, &tree, compare);
    if (owns_address(block->origin))
        address_give_back(block->address, block->bytes);
    object_delete(block);
}

void blocks_end_context(CUcontext context)
{
    FOR_EACH (struct block *, block, &blocks)
        if (block->context == context)
            block_delete(block);
}
