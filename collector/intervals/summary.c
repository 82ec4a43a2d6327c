/* The figures and findings that a session gives back to the program. */
#include "collector/gpu/queries.h"
#include "collector/intervals/session.h"

/* A pool's blocks lie inside other spaces, so the two are never added. */
static bool counts_pools(const struct session *session)
{
    vector_for_each (window, &session->windows)
        if (*window && (*window)->space->kind != KIND_POOL)
            return false;
    return true;
}

static void add_window(const struct window *window, struct gpumemtrace_session_report *report,
                       struct lifetimes *lifetimes)
{
    report->is_sampled |= window->space->is_sampled;
    report->allocations += window->allocated.blocks;
    report->total_bytes += window->allocated.bytes;
    report->frees += window->frees;
    report->short_lived_blocks += window->lifetimes.short_lived_blocks;
    lifetimes->total_ns += window->lifetimes.total_ns;
    lifetimes->blocks += window->lifetimes.blocks;
    for (int power = 0; power < SIZE_CLASSES; power++)
        report->size_histogram[power] += window->sizes[power].blocks;
    vector_for_each (site, &window->sites) {
        report->still_live_blocks += site->surviving.blocks;
        report->still_live_bytes += site->surviving.bytes;
    }
}

static void add_memory(struct session *session)
{
    struct gpumemtrace_session_report *report = &session->report;
    bool of_pools = counts_pools(session);
    const struct session_level *level = of_pools ? &session->pools : &session->others;
    report->peak_bytes = level->peak_bytes;
    report->peak_increase_bytes = level->peak_bytes - level->start_bytes;
    report->delta_bytes = (int64_t)(level->live_bytes - level->start_bytes);
    struct lifetimes lifetimes = {0};
    vector_for_each (window, &session->windows)
        if (*window && ((*window)->space->kind == KIND_POOL) == of_pools)
            add_window(*window, report, &lifetimes);
    report->mean_lifetime_ns = lifetimes_mean_ns(&lifetimes);
}

static void add_counters(struct session *session, const struct collector *collector)
{
    struct gpumemtrace_session_report *report = &session->report;
    struct capture_probe probe = gpu_probe(collector);
    report->kernels = probe.kernels_total - session->baseline.probe.kernels_total;
    report->errors = probe.errors_total - session->baseline.probe.errors_total;
    for (int direction = 0; direction < TRANSFER_DIRECTION_COUNT; direction++) {
        struct capture_transfer transfer = session_transfers(session, collector, direction);
        report->transfers += transfer.copies;
        report->transfer_bytes += transfer.bytes;
    }
}

static bool reaches_threshold(const struct session *session)
{
    uint64_t min_ns = session->request.options.min_duration_ns;
    uint64_t min_bytes = session->request.options.min_peak_increase_bytes;
    return (!min_ns && !min_bytes) || (min_ns && session->report.duration_ns >= min_ns) ||
           (min_bytes && session->report.peak_increase_bytes >= min_bytes);
}

static struct finding finding_at(enum gpumemtrace_finding_type type, const struct window *window,
                                 uint32_t site, uint64_t address, struct holding amount)
{
    return (struct finding){.type = type,
                            .space = window->space,
                            .address = address,
                            .bytes = amount.bytes,
                            .count = amount.blocks,
                            .stack = window->space->ledger.sites.items[site].stack};
}

/* The findings so far are the top sites, largest first. */
static void rank_site(struct session *session, struct finding finding)
{
    vector_push(&session->findings, finding);
    struct finding *items = session->findings.items;
    size_t place = session->findings.count - 1;
    for (; place && items[place - 1].bytes < finding.bytes; place--)
        items[place] = items[place - 1];
    items[place] = finding;
    if (session->findings.count > TOP_SITES)
        session->findings.count--;
}

static void find_error(struct session *session, struct capture_error error)
{
    vector_push(&session->findings,
                (struct finding){.type = GPUMEMTRACE_FINDING_ERROR,
                                 .error = error.kind,
                                 .address = error.address,
                                 .bytes = error.bytes == CAPTURE_UNKNOWN ? 0 : error.bytes,
                                 .count = error.count,
                                 .stack = error.stack});
}

static void find_sites(struct session *session, const struct window *window)
{
    vector_for_each (site, &window->sites)
        if (site->allocated.blocks)
            rank_site(session,
                      finding_at(GPUMEMTRACE_FINDING_SITE, window, site->site, 0, site->allocated));
}

static void find_blocks(struct session *session, const struct window *window)
{
    for (const struct survivor *block = NULL; (block = window_next_survivor(window, block));)
        vector_push(&session->findings, finding_at(GPUMEMTRACE_FINDING_BLOCK, window, block->site,
                                                   block->node.key, block->amount));
}

void session_summarise(struct session *session, const struct collector *collector)
{
    add_memory(session);
    add_counters(session, collector);
    session->report.is_reported = reaches_threshold(session);
    if (!session->report.is_reported || !session->request.options.visit)
        return;
    vector_for_each (window, &session->windows)
        if (*window)
            find_sites(session, *window);
    if (!session->request.is_debugging)
        return;
    session_visit_errors(session, collector, find_error);
    vector_for_each (window, &session->windows)
        if (*window)
            find_blocks(session, *window);
}
