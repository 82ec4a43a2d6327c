/* Tells when what is known about an address may have gone stale. Any thread. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

/* While a dlclose runs, another thread may already have loaded something in the freed place. */
enum { UNLOAD_IN_PROGRESS = 0 };

/* The epoch, above the number of dlclose calls that are running. */
extern _Atomic uint64_t unload_state;
enum { UNLOAD_EPOCH_STEP = 1 << 20 };

uint64_t unload_epoch_while_closing(void);

/* Within one epoch, an address of code means one thing. Nothing may be kept from, or trusted
 * during, UNLOAD_IN_PROGRESS. */
static inline uint64_t unload_epoch(void)
{
    uint64_t state = atomic_load_explicit(&unload_state, memory_order_acquire);
    return __builtin_expect(state % UNLOAD_EPOCH_STEP, 0) ? unload_epoch_while_closing() : state;
}

/* Begins a new epoch. */
void unload_noticed(void);
