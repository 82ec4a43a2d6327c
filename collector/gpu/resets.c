#include "collector/gpu/resets.h"

#include "collector/gpu/gpu.h"

_Static_assert(MAX_DEVICES <= 64, "each device has a bit, and a byte of a key");

void resets_add_block(struct resets *resets, const struct block *block)
{
    uint64_t key = (uint64_t)block->site << 32 | block->space->id << 8 | (block->device + 1);
    struct map_entry *entry = map_insert(&resets->places, key);
    if (!entry->value) {
        struct capture_reset_site record = {
            .id = resets->sites.count, .space = block->space->id, .site = block->site};
        vector_push(&resets->sites, (struct reset_site){record, .device = block->device});
        entry->value = resets->sites.count;
    }
    struct reset_site *site = &resets->sites.items[entry->value - 1];
    site->record.bytes += (int64_t)block->bytes;
    site->record.blocks++;
    site->is_changed = true;
    resets->idle_devices |= 1ull << block->device;
}

void resets_see_work(struct resets *resets, int device)
{
    if (device == NO_DEVICE || !(resets->idle_devices & 1ull << device))
        return;
    resets->idle_devices &= ~(1ull << device);
    vector_for_each (site, &resets->sites) {
        if (site->device == device && site->record.blocks) {
            site->record.bytes = site->record.blocks = 0;
            site->is_changed = true;
        }
    }
}

void resets_see_launch(struct gpu *gpu, uint64_t context)
{
    const struct context *known =
        gpu->resets.idle_devices ? context_by_handle(&gpu->devices, context) : NULL;
    if (known)
        resets_see_work(&gpu->resets, known->device);
}
