/* Builds a run's model by hand, as loading its captures would. */
#pragma once

#include "report/analysis/filters.h"
#include "tests/unit/unit.h"

#include <string.h>

#define MIB (INT64_C(1) << 20)
#define SECOND INT64_C(1000000000)

/* A run that is freed as its test ends. */
#define RUN(name)                                             \
    __attribute__((cleanup(run_discard))) struct run name = { \
        .directory = "/nonexistent", .sysroot = "", .filters = &(struct filters){.top = 0}}

/* One that exited with status 0 after 100 s. */
static inline struct process *add_process(struct run *run, const char *program)
{
    struct process *process = arena_allocate(&run->arena, sizeof *process);
    *process = (struct process){
        .run = run,
        .host = intern(&run->strings, "node"),
        .pid = 100 + (int64_t)run->processes.count,
        .rank = UNKNOWN,
        .last_ns = run->last_ns = 100 * SECOND,
        .ended = ENDED_EXIT,
        .signal = UNKNOWN,
        .is_complete = true,
    };
    array_push(&process->command, intern(&run->strings, program));
    /* So that spaces do not move. */
    array_reserve(&process->spaces, 16);
    return *array_push(&run->processes, process);
}

/* `name` is host, mmap, device:N or pool:NAME. A pool is on GPU 0. */
static inline struct space *add_space(struct process *process, const char *name)
{
    name = intern(&process->run->strings, name);
    struct space_pattern pattern;
    ck_assert(space_pattern_parse(name, &pattern));
    if (pattern.kind == KIND_DEVICE)
        array_push(&process->devices, {.ordinal = pattern.device, .is_selected = true});
    return array_push(&process->spaces, {
                                            .process = process,
                                            .name = name,
                                            .kind = pattern.kind,
                                            .memory = pattern.kind,
                                            .device = pattern.pool ? 0 : pattern.device,
                                            .pool = pattern.pool,
                                            .is_selected = true,
                                        });
}

/* Says that a pool's blocks lie in device 0's. No space may be added afterwards. */
static inline void place_on_device(const struct space *pool)
{
    array_push(&pool->process->backings,
               {pool, process_find_space(pool->process, KIND_DEVICE, 0, NULL),
                .at_end.used_bytes = pool->live.bytes});
}

/* Its summary is "FUNCTION (app.py:LINE)". */
static inline const struct frame *python_stack(struct run *run, const char *function, int line)
{
    struct location *location = intern_python_location(run, intern(&run->strings, function),
                                                       intern(&run->strings, "/work/app.py"), line);
    return intern_frame(run, NULL, location, STACK_WHOLE);
}

static inline const struct frame *library_stack(struct run *run, const char *path)
{
    struct module *module = intern_module(run, intern(&run->strings, path), "", false);
    return intern_frame(run, NULL, intern_native_location(run, module, 0x1000), STACK_WHOLE);
}

/* A site of one block, which the space's levels count. */
static inline struct site *add_stack(struct space *space, const struct frame *stack,
                                     int64_t peak_bytes, int64_t live_bytes)
{
    space->marks[MARK_PEAK].is_taken = true;
    space->marks[MARK_PEAK].held.bytes += peak_bytes;
    space->live.bytes += live_bytes;
    return array_push(&space->sites,
                      {
                          .stack = stack,
                          .allocations = 1,
                          .total_bytes = peak_bytes > live_bytes ? peak_bytes : live_bytes,
                          .live = {live_bytes, live_bytes > 0},
                          .at_peak = {peak_bytes, peak_bytes > 0},
                      });
}

static inline struct site *add_site(struct space *space, const char *function, int64_t peak_bytes,
                                    int64_t live_bytes)
{
    return add_stack(space, python_stack(space->process->run, function, 1), peak_bytes, live_bytes);
}

/* The space holds `bytes` from then on. */
static inline void add_level(struct space *space, int64_t time_ns, int64_t bytes)
{
    array_push(&space->timeline, {time_ns, time_ns, bytes, bytes, time_ns, bytes});
}

enum { SNAPSHOT_SITES = 3 };

/* `bytes` is by site; one of 0 is left out. */
static inline struct snapshot *add_snapshot(struct space *space, int64_t time_ns,
                                            const int64_t bytes[SNAPSHOT_SITES])
{
    struct snapshot snapshot = {time_ns, time_ns, .first = space->snapshot_sites.count};
    for (size_t site = 0; site < SNAPSHOT_SITES; site++) {
        if (bytes[site])
            array_push(&space->snapshot_sites, {bytes[site], 1, site});
        snapshot.live_bytes += bytes[site];
    }
    snapshot.count = space->snapshot_sites.count - snapshot.first;
    add_level(space, time_ns, snapshot.live_bytes);
    return array_push(&space->snapshots, snapshot);
}

static inline struct oom *add_oom(struct process *process, int64_t time_ns, const char *pool)
{
    return array_push(&process->ooms, {
                                          .time_ns = time_ns,
                                          .kind = pool ? KIND_POOL : KIND_DEVICE,
                                          .pool = pool,
                                          .is_selected = true,
                                          .mark = NO_MARK,
                                      });
}
