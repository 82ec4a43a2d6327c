/* Encodes a session's window as a capture; see common/capture/scope_records.h. */
#include "collector/capture/encode.h"
#include "collector/gpu/queries.h"
#include "collector/intervals/session.h"

/* Each site is written with its own mark, so both have the same epoch. */
enum { EPOCH = 1 };

static bool is_shown(const struct window *window, const struct window_site *site)
{
    const struct holding *live = &window->space->ledger.sites.items[site->site].live;
    return site->allocated.blocks || site->allocated.bytes || site->at_peak.blocks ||
           site->at_peak.bytes || live->blocks || live->bytes;
}

static void put_sites(struct update *file, uint32_t space, const struct window *window)
{
    const struct ledger *ledger = &window->space->ledger;
    for (uint32_t id = 0, number = 0; id < ledger->sites.count; id++) {
        const struct site *site = &ledger->sites.items[id];
        struct window_site own = window_site(window, id);
        if (!is_shown(window, &own))
            continue;
        UPDATE_PUT(file, SITE, site, .space = space, .id = number++,
                   .stack = update_stack(file, site->stack), .tag = site->tag, .epoch = EPOCH,
                   .allocations = own.allocated.blocks, .total_bytes = own.allocated.bytes,
                   .live_bytes = site->live.bytes, .live_blocks = site->live.blocks);
        UPDATE_PUT(file, SITE_MARK, site_mark, MARK_PEAK, own.at_peak.bytes, own.at_peak.blocks);
    }
}

static void put_survivors(struct update *file, const struct window *window)
{
    for (uint32_t id = 0, number = 0; id < window->space->ledger.sites.count; id++) {
        struct window_site own = window_site(window, id);
        if (!is_shown(window, &own))
            continue;
        if (own.surviving.blocks)
            UPDATE_PUT(file, SESSION_SURVIVORS, session_survivors, number, own.surviving.bytes,
                       own.surviving.blocks);
        number++;
    }
}

static void put_window(struct update *file, uint32_t id, struct window *window)
{
    const struct space *space = window->space;
    UPDATE_PUT(file, SPACE, space, .id = id, .kind = space->kind, .device = space->device,
               .pool = capture_string(space->pool), .sampled = space->is_sampled,
               .live_bytes = space->ledger.live.bytes, .live_blocks = space->ledger.live.blocks,
               .total_bytes = window->allocated.bytes, .allocations = window->allocated.blocks,
               .frees = window->frees);
    UPDATE_PUT(file, MARK, mark, .space = id, .mark = MARK_PEAK, .epoch = EPOCH,
               .time_ns = window->peak.time_ns, .bytes = window->peak.held.bytes,
               .blocks = window->peak.held.blocks);
    put_sites(file, id, window);
    encode_timeline(file, id, &window->timeline);

    const struct lifetimes *lifetimes = &window->lifetimes;
    UPDATE_PUT(file, SESSION_SPACE, session_space, id, window->start_bytes,
               lifetimes->blocks ? (int64_t)lifetimes_mean_ns(lifetimes) : CAPTURE_UNKNOWN,
               lifetimes->short_lived_blocks);
    for (int power = 0; power < SIZE_CLASSES; power++)
        if (window->sizes[power].blocks)
            UPDATE_PUT(file, SESSION_SIZES, session_sizes, power, window->sizes[power].blocks,
                       window->sizes[power].bytes);
    put_survivors(file, window);
}

struct kernel_visit {
    struct session *session;
    int64_t count;
};

static void put_kernel(const struct capture_kernel *kernel, void *argument)
{
    struct kernel_visit *visit = argument;
    const struct baseline *baseline = &visit->session->baseline;
    struct capture_kernel own = *kernel;
    if ((size_t)own.id < baseline->kernels.count) {
        const struct kernel_start *start = &baseline->kernels.items[own.id];
        own.launches -= start->launches;
        own.timed_launches -= start->timed_launches;
        own.total_ns -= start->total_ns;
    }
    if (own.launches) {
        own.id = visit->count++;
        update_put(&visit->session->file, RECORD_KERNEL, &own);
    }
}

static void put_error(struct session *session, struct capture_error error)
{
    struct update *file = &session->file;
    bool began_earlier = error.time_ns < (int64_t)session->start_ns;
    error.id = session->errors_written++;
    error.time_ns = began_earlier ? CAPTURE_UNKNOWN : error.time_ns - (int64_t)session->start_ns;
    error.stack = update_stack(file, error.stack);
    error.allocation_stack = update_stack(file, error.allocation_stack);
    error.free_stack = update_stack(file, error.free_stack);
    update_put(file, RECORD_ERROR, &error);
}

static void put_counters(struct session *session, const struct collector *collector)
{
    struct capture_probe probe = gpu_probe(collector);
    const struct capture_probe *start = &session->baseline.probe;
    probe.allocations_total -= start->allocations_total;
    probe.oom_total -= start->oom_total;
    probe.kernels_total -= start->kernels_total;
    probe.graph_launches -= start->graph_launches;
    probe.errors_total -= start->errors_total;
    update_put(&session->file, RECORD_PROBE, &probe);
    for (int direction = 0; direction < TRANSFER_DIRECTION_COUNT; direction++) {
        struct capture_transfer transfer = session_transfers(session, collector, direction);
        if (transfer.copies)
            update_put(&session->file, RECORD_TRANSFER, &transfer);
    }
    gpu_visit_kernels(collector, put_kernel, &(struct kernel_visit){session, 0});
    session_visit_errors(session, collector, put_error);
}

void session_encode(struct session *session, const struct collector *collector)
{
    const struct session_request *request = &session->request;
    struct update *file = &session->file;
    uint64_t duration_ns = session->report.duration_ns;
    update_begin(file, true);
    update_begin_chunk(file);
    struct capture_process process = *request->process;
    process.start_monotonic_ns += session->start_ns;
    process.start_realtime_ns += session->start_ns;
    update_put(file, RECORD_PROCESS, &process);
    UPDATE_PUT(file, SESSION, session, capture_string(request->name), request->is_debugging,
               duration_ns, session->start_ns + duration_ns == session->deadline_ns,
               request->options.short_lived_ns);
    vector_for_each (note, &collector->notes)
        UPDATE_PUT(file, NOTE, note, capture_string(note->text), note->unmeasured_kinds);
    uint32_t spaces = 0;
    vector_for_each (window, &session->windows)
        if (*window)
            put_window(file, spaces++, *window);
    put_counters(session, collector);
    UPDATE_PUT(file, PROGRESS, progress, .time_ns = duration_ns);
    update_end_chunk(file, CHUNK_STATE);
}
