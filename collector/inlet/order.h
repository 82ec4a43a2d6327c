/* Stamps that put the events of all threads in their true order, and also tell the time. Every
 * ordering rule of the clock is here. Any thread, after order_init. */
#pragma once

#include "common/system.h"

#include <stdatomic.h>
#include <stdbool.h>

enum order_source {
    ORDER_CYCLES,        /* one producer: nothing to order against */
    ORDER_FENCED_CYCLES, /* the kernel keeps time by the TSC, so it agrees across cores */
    ORDER_COUNTER,       /* nanoseconds, raised where needed so that no two stamps are equal */
};

extern _Atomic(enum order_source) order_source;

typedef int clock_function(clockid_t, struct timespec *);

/* True where the kernel keeps time by the cycle counter. */
bool order_cycles_are_sound(void);
/* `clock` may be NULL, at the price of a system call for each reading. */
void order_init(bool use_cycles, clock_function *clock);
/* Call it before a second thread takes its first stamp. */
void order_add_producer(void);
uint64_t order_count(void);
/* CLOCK_MONOTONIC. */
uint64_t order_clock_ns(void);
uint64_t order_start_ns(void);

static inline uint64_t order_stamp(void)
{
    enum order_source source = atomic_load_explicit(&order_source, memory_order_relaxed);
    if (source == ORDER_COUNTER)
        return order_count();
    /* The loads by which this thread learnt of another's event must precede the reading. */
    if (source == ORDER_FENCED_CYCLES)
        instruction_fence();
    return cycles_read();
}

/* An instant up to which events may be merged. */
struct horizon {
    uint64_t stamp, time_ns;
    uint64_t ns_per_stamp; /* in units of 2^-32 */
};

/* Whatever an event at or before the horizon depends on is visible once this returns, because it
 * was published before that event was stamped. */
struct horizon order_horizon(void);

/* Nanoseconds since order_init, for a stamp at or before the horizon. */
static inline uint64_t order_time_ns(const struct horizon *horizon, uint64_t stamp)
{
    uint64_t age = (unsigned __int128)(horizon->stamp - stamp) * horizon->ns_per_stamp >> 32;
    return age < horizon->time_ns ? horizon->time_ns - age : 0;
}
