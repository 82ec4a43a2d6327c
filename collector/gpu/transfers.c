#include "collector/gpu/transfers.h"

#include "collector/gpu/gpu.h"

static bool is_pinned(const struct block *block)
{
    const struct space *space = block->backing ? block->backing->space : block->space;
    return space && space->kind == KIND_PINNED;
}

static bool is_on_device(const struct blocks *blocks, const struct operand *operand)
{
    if (operand->place != PLACE_UNIFIED)
        return operand->place != PLACE_HOST;
    const struct block *block = blocks_live(blocks, BY_ADDRESS, operand->address);
    return block && !is_pinned(block);
}

static void see_work(struct gpu *gpu, const struct operand *operand)
{
    const struct block *block = blocks_live(&gpu->blocks, BY_ADDRESS, operand->address);
    if (block && !is_pinned(block))
        resets_see_work(&gpu->resets, block->device);
}

void transfers_count(struct gpu *gpu, const struct gpu_copy *copy, uint64_t bytes)
{
    static const enum transfer_direction directions[2][2] = {
        {TRANSFER_HOST_TO_HOST, TRANSFER_HOST_TO_DEVICE},
        {TRANSFER_DEVICE_TO_HOST, TRANSFER_DEVICE_TO_DEVICE},
    };
    enum transfer_direction direction =
        directions[is_on_device(&gpu->blocks, &copy->from)][is_on_device(&gpu->blocks, &copy->to)];
    gpu->transfers.copies[direction]++;
    gpu->transfers.bytes[direction] += bytes;
    if (gpu->resets.idle_devices) {
        see_work(gpu, &copy->from);
        see_work(gpu, &copy->to);
    }
}

/* Adjacent VMM mappings form one buffer. A registered range is only a part of the program's, and
 * the extent of a foreign one is not certain. */
static bool overruns(const struct blocks *blocks, const struct block *block,
                     const struct operand *operand)
{
    if (block->origin == ORIGIN_REGISTERED || block->origin == ORIGIN_FOREIGN || !block->bytes)
        return false;
    while (operand->span > block_end(block) - operand->address) {
        const struct block *next = blocks_live(blocks, BY_ADDRESS, block_end(block));
        if (block->origin != ORIGIN_MAPPING || !next || next->origin != ORIGIN_MAPPING)
            return true;
        block = next;
    }
    return false;
}

/* Where host memory is allowed, a freed block's addresses may be the program's own by now. Those of
 * device memory stay with the driver. */
static bool is_stale(const struct block *freed, const struct operand *operand)
{
    if (freed->origin == ORIGIN_REGISTERED)
        return false;
    return operand->place == PLACE_DEVICE ||
           (operand->place == PLACE_UNIFIED && freed->space && freed->space->kind == KIND_DEVICE);
}

static void check(struct gpu *gpu, const char *call, const struct operand *operand, uint32_t stack)
{
    if (operand->place == PLACE_NONE || operand->place == PLACE_ARRAY || !operand->span)
        return;
    const struct blocks *blocks = &gpu->blocks;
    const struct block *live = blocks_live(blocks, BY_ADDRESS, operand->address);
    const struct block *block = live ? live : blocks_freed(blocks, BY_ADDRESS, operand->address);
    if (!block || !(live ? overruns(blocks, block, operand) : is_stale(block, operand)))
        return;
    struct capture_error error = error_about(live ? ERROR_OUT_OF_BOUNDS : ERROR_USE_AFTER_FREE,
                                             call, operand->address, stack, block);
    error.bytes = operand->span;
    errors_add(gpu, error);
}

void transfers_check(struct gpu *gpu, const struct gpu_copy *copy, uint32_t stack)
{
    check(gpu, copy->call, &copy->to, stack);
    check(gpu, copy->call, &copy->from, stack);
}
