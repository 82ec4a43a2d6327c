#include "preload/cuda/headroom.h"

#include "collector/base/map.h"

static struct lock lock;
static struct map blocks; /* by address: bytes * MAX_DEVICES + device */
static uint64_t bytes_below_peak[MAX_DEVICES];

bool headroom_take(struct known_device *device, uint64_t address, uint64_t bytes)
{
    lock_take(&lock);
    struct map_entry *entry = address ? map_insert(&blocks, address) : NULL;
    if (entry)
        entry->value = bytes * MAX_DEVICES + device->ordinal;
    uint64_t *room = &bytes_below_peak[device->ordinal];
    bool is_peak = bytes > *room;
    *room = is_peak ? 0 : *room - bytes;
    lock_release(&lock);
    return is_peak;
}

void headroom_give_back(uint64_t address)
{
    lock_take(&lock);
    uint64_t value = map_take(&blocks, address).value;
    bytes_below_peak[value % MAX_DEVICES] += value / MAX_DEVICES;
    lock_release(&lock);
}

void headroom_forget(struct known_device *device)
{
    lock_take(&lock);
    bytes_below_peak[device->ordinal] = 0;
    lock_release(&lock);
}
