/* Estimates how many bytes the live blocks of one key hold, in a fixed amount of memory. It keeps
 * a sample of the blocks, and forgets each when it is freed. Keys that share a counter add up.
 *
 * The hooks do this themselves, because a fast leak would be over before the collector could
 * answer. Any thread. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { SAMPLE_GAP_BYTES = 4096, SAMPLE_SLOTS = 1 << 15, HOLDING_COUNTERS = 1 << 16 };

/* A block counts for two keys, which have separate counters. */
enum key_role { KEY_FINE, KEY_COARSE, KEY_ROLES };

union sample {
    struct {
        uint32_t address : 28, weight : 4; /* in units of 16 bytes, and of gaps */
        uint16_t counters[KEY_ROLES];
    };
    uint64_t bits;
};

extern struct holdings {
    _Alignas(64) atomic_bool has_samples;
    _Alignas(64) _Atomic int32_t sample_count;
    _Atomic uint64_t samples[SAMPLE_SLOTS];
    /* A byte of each sample's hash. Being small, it is more often in the processor's cache. */
    _Atomic uint8_t tags[SAMPLE_SLOTS];
    _Atomic uint16_t weights[KEY_ROLES][HOLDING_COUNTERS];
} holdings;

/* One thread's way to its next sample. Zero is ready. */
struct sample_clock {
    int64_t bytes_left;
    uint64_t random;
};

static inline uint64_t holdings_bytes(enum key_role role, uint64_t key)
{
    return (uint64_t)SAMPLE_GAP_BYTES *
           atomic_load_explicit(&holdings.weights[role][key >> 48], memory_order_relaxed);
}

/* Call it for each new block. Returns the weight of its sample, or 0 if it is not to be one. */
static inline unsigned holdings_pick(struct sample_clock *clock, size_t bytes)
{
    enum { LEAST_BYTES = 16, MOST_WEIGHT = 15 }; /* even an empty block takes 16 bytes */
    if (__builtin_expect((clock->bytes_left -= bytes < LEAST_BYTES ? LEAST_BYTES : bytes) >= 0, 1))
        return 0;
    uint64_t weight = 1 + -clock->bytes_left / SAMPLE_GAP_BYTES;
    /* Gaps vary, or a loop's leak could always fall between two samples. */
    clock->random = clock->random * 0x5851f42d4c957f2d + 1;
    clock->bytes_left = SAMPLE_GAP_BYTES / 2 + (clock->random >> 32) % SAMPLE_GAP_BYTES;
    return weight < MOST_WEIGHT ? weight : MOST_WEIGHT;
}

void holdings_add(const void *block, unsigned weight, uint64_t fine_key, uint64_t coarse_key);

struct sample_place {
    size_t slot;
    uint8_t tag; /* never 0 */
};

/* Neighbouring blocks get neighbouring slots, so that a run of frees touches few cache lines. */
static inline struct sample_place holdings_place(const void *block)
{
    uintptr_t address = (uintptr_t)block, page = (address >> 12) * 0x9e3779b97f4a7c15;
    return (struct sample_place){((page >> 32) + (address >> 5)) % SAMPLE_SLOTS, page >> 56 | 1};
}

void holdings_remove_if_sampled(const void *block);

/* Before the block is released. */
static inline void holdings_remove(const void *block)
{
    if (!atomic_load_explicit(&holdings.has_samples, memory_order_relaxed))
        return;
    struct sample_place place = holdings_place(block);
    if (atomic_load_explicit(&holdings.tags[place.slot], memory_order_relaxed) == place.tag)
        holdings_remove_if_sampled(block);
}
