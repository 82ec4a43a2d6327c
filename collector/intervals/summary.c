/* The figures and findings that a session gives back to the program. */
#include "collector/intervals/session.h"
#include "common/error_kind.h"

enum { TOP_SITES = 10 };

static bool has_only_pools(const struct session *session)
{
    vector_for_each (window, &session->windows)
        if ((*window)->space.kind != KIND_POOL)
            return false;
    return true;
}

static void add_window(const struct window *window, struct gpumemtrace_session_report *report,
                       struct lifetimes *lifetimes)
{
    const struct ledger *ledger = &window->space.ledger;
    report->is_sampled |= window->space.is_sampled;
    report->allocations += ledger->allocations;
    report->total_bytes += ledger->total_bytes;
    report->frees += ledger_frees(ledger);
    report->short_lived_blocks += window->lifetimes.short_lived_blocks;
    lifetimes->total_ns += window->lifetimes.total_ns;
    lifetimes->blocks += window->lifetimes.blocks;
    for (int power = 0; power < SIZE_CLASSES; power++)
        report->size_histogram[power] += window->sizes[power].blocks;
    vector_for_each (held, &window->surviving) {
        report->still_live_blocks += held->blocks;
        report->still_live_bytes += held->bytes;
    }
}

static void add_figures(const struct session *session, struct gpumemtrace_session_report *report)
{
    bool of_pools = has_only_pools(session);
    const struct session_sum *sum = of_pools ? &session->pools : &session->others;
    struct usage usage = interval_usage(sum->interval, sum->bytes);
    report->peak_bytes = usage.peak_bytes;
    report->peak_increase_bytes = usage.peak_increase_bytes;
    report->delta_bytes = usage.delta_bytes;
    struct lifetimes lifetimes = {0};
    vector_for_each (window, &session->windows)
        if (((*window)->space.kind == KIND_POOL) == of_pools)
            add_window(*window, report, &lifetimes);
    report->mean_lifetime_ns = lifetimes_mean_ns(&lifetimes);

    report->kernels = session->tally.probe.kernels_total;
    report->errors = session->tally.probe.errors_total;
    for (int direction = 0; direction < TRANSFER_DIRECTION_COUNT; direction++) {
        report->transfers += session->tally.transfers.copies[direction];
        report->transfer_bytes += session->tally.transfers.bytes[direction];
    }
}

static bool reaches_threshold(const struct session_outcome *outcome)
{
    uint64_t min_ns = outcome->request.options.min_duration_ns;
    uint64_t min_bytes = outcome->request.options.min_peak_increase_bytes;
    return (!min_ns && !min_bytes) || (min_ns && outcome->report.duration_ns >= min_ns) ||
           (min_bytes && outcome->report.peak_increase_bytes >= min_bytes);
}

static struct session_finding finding_in(const struct window *window,
                                         enum gpumemtrace_finding_type type, uint64_t address,
                                         struct holding amount, uint32_t stack)
{
    const struct level *level = window->source->device_level ?: window->source->level;
    return (struct session_finding){type, level->name, address, amount.bytes, amount.blocks, stack};
}

/* The findings so far are the top sites, largest first. */
static void rank_site(struct session_outcome *outcome, struct session_finding finding)
{
    vector_push(&outcome->findings, finding);
    struct session_finding *items = outcome->findings.items;
    size_t place = outcome->findings.count - 1;
    for (; place && items[place - 1].bytes < finding.bytes; place--)
        items[place] = items[place - 1];
    items[place] = finding;
    if (outcome->findings.count > TOP_SITES)
        outcome->findings.count--;
}

static void find_sites(struct session_outcome *outcome, const struct window *window)
{
    vector_for_each (site, &window->space.ledger.sites)
        if (site->allocations)
            rank_site(outcome, finding_in(window, GPUMEMTRACE_FINDING_SITE, 0,
                                          (struct holding){site->total_bytes, site->allocations},
                                          site->stack));
}

static void find_blocks(struct session_outcome *outcome, const struct window *window)
{
    for (const struct survivor *block = NULL; (block = window_next_survivor(window, block));)
        vector_push(&outcome->findings,
                    finding_in(window, GPUMEMTRACE_FINDING_BLOCK, block->node.key, block->amount,
                               window->space.ledger.sites.items[block->site].stack));
}

void session_summarise(struct session *session)
{
    struct session_outcome *outcome = &session->outcome;
    add_figures(session, &outcome->report);
    outcome->report.is_reported = reaches_threshold(outcome);
    if (!outcome->report.is_reported || !outcome->request.options.visit)
        return;
    vector_for_each (window, &session->windows)
        find_sites(outcome, *window);
    if (!outcome->request.is_debugging)
        return;
    vector_for_each (error, &session->tally.errors)
        vector_push(&outcome->findings,
                    (struct session_finding){
                        GPUMEMTRACE_FINDING_ERROR, error_kind_name(error->kind), error->address,
                        known_or_zero(error->bytes), error->count, error->stack});
    vector_for_each (window, &session->windows)
        find_blocks(outcome, *window);
}
