#include "preload/stack/holdings.h"

struct holdings holdings;

static void count(union sample sample, int sign)
{
    if (!sample.weight)
        return;
    holdings.sample_count += sign;
    for (int role = 0; role < KEY_ROLES; role++)
        holdings.weights[role][sample.counters[role]] += sign * sample.weight;
}

/* A sample is counted before anyone can take it out, so that no counter goes below zero. */
static void replace(struct sample_place place, union sample sample)
{
    count(sample, 1);
    atomic_store_explicit(&holdings.tags[place.slot], place.tag, memory_order_relaxed);
    count((union sample){.bits = atomic_exchange(&holdings.samples[place.slot], sample.bits)}, -1);
}

void holdings_add(const void *block, unsigned weight, uint64_t fine_key, uint64_t coarse_key)
{
    if (!holdings.has_samples)
        holdings.has_samples = true;
    /* An old sample is worth more than a new one, which most likely is about to be freed. It gives
     * way only in a table that would otherwise fill up. */
    struct sample_place place = holdings_place(block);
    if (!holdings.samples[place.slot] || holdings.sample_count >= SAMPLE_SLOTS / 2)
        replace(place, (union sample){.address = (uintptr_t)block >> 4,
                                      .weight = weight,
                                      .counters = {fine_key >> 48, coarse_key >> 48}});
}

void holdings_remove_if_sampled(const void *block)
{
    size_t slot = holdings_place(block).slot;
    union sample held = {.bits = holdings.samples[slot]}, own = {.address = (uintptr_t)block >> 4};
    if (held.address == own.address)
        replace((struct sample_place){.slot = slot}, (union sample){0});
}
