/* Decides which new stacks are stored, so that their number and memory stay bounded. docs/host.md
 * explains the rules. Any thread. */
#pragma once

#include "collector/frames/frames.h"
#include "common/settings.h"

#include <stdatomic.h>

/* Once the host's first stacks are spent, a block's stack is walked only if the block is large, or
 * if others like it hold WALKED_BYTES. */
enum { LARGE_BLOCK_BYTES = 64 << 10, WALKED_BYTES = 32 << 10 };

/* What the tables of frames may hold before the host's stacks must be earned, before the host gets
 * no more, and before anyone does. So GPUs and pools always have the last part to themselves. */
enum { FREE_FRAME_BYTES = 64 << 20, HOST_FRAME_BYTES = 80 << 20, ALL_FRAME_BYTES = 128 << 20 };

/* The reasons for which a stack is stored. Each has its own count. */
enum account {
    ACCOUNT_GPU,   /* it is a GPU's or a pool's */
    ACCOUNT_HOST,  /* it is among the host's first */
    ACCOUNT_LARGE, /* its block is large */
    ACCOUNT_HELD,  /* its blocks hold much together */
    ACCOUNT_BRIEF, /* it has few frames, and its blocks hold a little */
    ACCOUNT_LEAF,  /* it has one frame */
    ACCOUNT_COUNT
};

extern atomic_bool host_stacks_are_spent; /* ACCOUNT_HOST allows no more */

/* Starts afresh, as a forked child must. */
void stack_budget_init(const struct settings *settings);
/* Whether one more stack may be stored, for blocks that hold `bytes`. */
bool stack_budget_allows(enum account account, uint64_t bytes);
/* After a stack was stored. */
void stack_budget_charge(enum account account, bool is_new);

/* Even a walk that stores no stack can add locations, so ask this first. */
static inline bool stack_budget_has_room_for_host(void)
{
    return frames_bytes() < HOST_FRAME_BYTES;
}
