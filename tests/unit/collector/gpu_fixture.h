/* A collector, and short ways to send it GPU events. Each test runs in a process of its own. */
#pragma once

#include "collector/collector.h"
#include "collector/gpu/breakdown.h"
#include "tests/unit/collector/finish.h"
#include "tests/unit/unit.h"

#define MIB ((int64_t)1 << 20)
enum { CONTEXT = 0x7000 };

static struct settings test_settings;
static struct collector collector;
static bool is_holding_back; /* otherwise the figures are read after each event */

static inline void use_thread(uint32_t thread)
{
    collector_select_ring(&collector, thread);
    collector_apply(&collector, &(struct memory_action){.type = THREAD_START, .address = thread},
                    NULL);
}

static inline void finish(void)
{
    finish_collector(&collector);
}

static inline void start(void)
{
    settings_init(&test_settings);
    collector_init(&collector, &test_settings);
    use_thread(1);
}

static inline void apply(struct memory_action action, const void *payload)
{
    collector.core.time_ns += 1000;
    collector_apply(&collector, &action, payload);
    if (!is_holding_back)
        attempt_end(&collector.gpu, 0);
}

/* SEND(&payload, GPU_HOLD, .address = ...) */
#define SEND(payload, action_type, ...) \
    apply((struct memory_action){.type = action_type, .kind = KIND_DEVICE, __VA_ARGS__}, payload)

static inline void allocate(enum origin origin, uint64_t address, uint64_t bytes, uint32_t stack)
{
    SEND(&(struct gpu_allocation){.origin = origin}, GPU_ALLOC, .address = address, .bytes = bytes,
         .stack = stack);
}

static inline void begin_release(enum release_target target, enum origin origin, uint64_t address,
                                 uint64_t bytes, uint32_t stack)
{
    struct gpu_release release = {"free", target, origin};
    SEND(&release, GPU_FREE, .address = address, .bytes = bytes, .stack = stack);
}

static inline void release(enum origin origin, uint64_t address, uint32_t stack)
{
    begin_release(RELEASE_BLOCK, origin, address, 0, stack);
    SEND(NULL, GPU_RELEASED);
}

static inline void hold(uint64_t address, uint64_t bytes, uint64_t handle)
{
    struct gpu_hold mapping = {.handle = handle, .origin = ORIGIN_MAPPING};
    SEND(&mapping, GPU_HOLD, .address = address, .bytes = bytes);
}

static inline void pool_send(int type, const char *name, uint64_t address, uint64_t bytes,
                             uint32_t stack)
{
    struct pool_event event = {.traits = POOL_CHECKS_FREES | POOL_OWNS_SEGMENTS};
    memcpy(event.name, name, strlen(name));
    SEND(&event, type, .address = address, .bytes = bytes, .stack = stack);
}

static inline const struct ledger *device_ledger(int device)
{
    return &space_get(&collector.core, KIND_DEVICE, device, NULL)->ledger;
}
