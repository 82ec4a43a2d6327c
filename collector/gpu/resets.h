/* The blocks that went only because their context ended, for as long as the program does no more
 * work on that device. If it never does, it never freed them. Under the drain lock. Zero is empty.
 */
#pragma once

#include "collector/base/map.h"
#include "collector/base/vector.h"
#include "collector/inlet/gpu_events.h"

struct block;
struct gpu;

/* What the resets of one device took from one site. */
struct reset_site {
    struct capture_reset_site record;
    int device;
    bool is_changed;
};

struct resets {
    VECTOR(struct reset_site) sites;
    struct map places;     /* in `sites`, plus 1 */
    uint64_t idle_devices; /* bit 1 << ordinal: it has done no work since a reset took a block */
};

void resets_add_block(struct resets *resets, const struct block *block);
/* Tell of each allocation, copy and launch. `device` may be NO_DEVICE. */
void resets_see_work(struct resets *resets, int device);
void resets_see_launch(struct gpu *gpu, uint64_t context);
