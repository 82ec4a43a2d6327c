#include "collector/inlet/order.h"

#include <string.h>

_Atomic(enum order_source) order_source;

static clock_function *read_clock;
static uint64_t start_ns, start_cycles;
static _Alignas(64) _Atomic uint64_t counter;

uint64_t order_clock_ns(void)
{
    struct timespec now;
    if (!read_clock || read_clock(CLOCK_MONOTONIC, &now) != 0)
        return system_clock_ns(CLOCK_MONOTONIC);
    return (uint64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

/* Reads both clocks at one instant, trying again if the thread was interrupted in between. */
static uint64_t read_both(uint64_t *cycles)
{
    for (int tries = 0;; tries++) {
        instruction_fence();
        uint64_t before = cycles_read(), now_ns = order_clock_ns();
        instruction_fence();
        *cycles = cycles_read();
        instruction_fence();
        if (*cycles - before < 4096 || tries == 3)
            return now_ns;
    }
}

bool order_cycles_are_sound(void)
{
    char name[16];
    system_read_file("/sys/devices/system/clocksource/clocksource0/current_clocksource", name,
                     sizeof name);
    return strcmp(name, ARCH_CYCLE_CLOCK "\n") == 0;
}

void order_init(bool use_cycles, clock_function *clock)
{
    read_clock = clock;
    order_source = use_cycles ? ORDER_CYCLES : ORDER_COUNTER;
    start_ns = use_cycles ? read_both(&start_cycles) : order_clock_ns();
    counter = 0;
}

uint64_t order_start_ns(void)
{
    return start_ns;
}

void order_add_producer(void)
{
    if (order_source == ORDER_CYCLES)
        order_source = ORDER_FENCED_CYCLES;
}

uint64_t order_count(void)
{
    uint64_t now = order_clock_ns() - start_ns, last = counter, next;
    do
        next = now > last ? now : last + 1;
    while (!atomic_compare_exchange_weak(&counter, &last, next));
    return next;
}

struct horizon order_horizon(void)
{
    if (order_source == ORDER_COUNTER) {
        uint64_t stamp = order_count();
        return (struct horizon){stamp, stamp, 1ull << 32};
    }
    struct horizon horizon;
    horizon.time_ns = read_both(&horizon.stamp) - start_ns;
    double rate = (double)horizon.time_ns / (double)(horizon.stamp - start_cycles + 1);
    horizon.ns_per_stamp = (uint64_t)(rate * 0x1p32);
    return horizon;
}
