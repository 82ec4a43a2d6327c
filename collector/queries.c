#include "collector/inlet/queries.h"

#include "collector/base/lock.h"
#include "collector/capture/encode.h"
#include "collector/instance.h"

#include <errno.h>

_Atomic uint32_t debugging_generation, trapping_generation;

static struct core *const core = &the_collector.core;
static struct scopes *const scopes = &the_collector.scopes;
static struct sessions *const sessions = &the_collector.sessions;

/* Gives the value of an expression that may read every figure. */
#define ANSWER(expression)                                                                     \
    ({                                                                                         \
        int result_ = 0;                                                                       \
        DRAIN(attempt_end(&the_collector.gpu, 0); result_ = (expression)) ? result_ : -ENOMEM; \
    })

int query_probe(struct gpumemtrace_probe_state *state)
{
    struct capture_probe probe = {0};
    int error = ANSWER((probe = gpu_probe(&the_collector.gpu), 0));
    *state = (struct gpumemtrace_probe_state){
        .allocations_total = probe.allocations_total,
        .oom_total = probe.oom_total,
        .max_generation_observed = probe.max_generation_observed,
        .kernels_in_flight = probe.kernels_in_flight,
        .kernels_total = probe.kernels_total,
        .vram_free_bytes = known_or_zero(probe.vram_free_bytes),
        .vram_total_bytes = known_or_zero(probe.vram_total_bytes),
    };
    return error;
}

static int read_stats(const struct space_pattern *spaces, struct gpumemtrace_stats *stats)
{
    int level = core_find_level(core, spaces);
    *stats = (struct gpumemtrace_stats){.peak_bytes =
                                            level < 0 ? 0 : core->levels.items[level]->peak_bytes};
    vector_for_each (space, &core->spaces) {
        if (!space_matches(*space, spaces))
            continue;
        const struct ledger *ledger = &(*space)->ledger;
        stats->live_bytes += ledger->live.bytes;
        stats->live_blocks += ledger->live.blocks;
        stats->allocations += ledger->allocations;
        stats->frees += ledger_frees(ledger);
    }
    stats->is_sampled = spaces->kind == KIND_HOST && core->settings->host == HOST_SAMPLED;
    stats->free_ratio = stats->allocations ? (double)stats->frees / (double)stats->allocations : 0;
    return 0;
}

int query_stats(const struct space_pattern *spaces, struct gpumemtrace_stats *stats)
{
    return ANSWER(read_stats(spaces, stats));
}

static int add_space_name(size_t number, struct text *name)
{
    if (number >= core->levels.count)
        return -ENOENT;
    text_add(name, core->levels.items[number]->name);
    return name->is_cut ? -ERANGE : 0;
}

int query_space_name(size_t number, struct text *name)
{
    return ANSWER(add_space_name(number, name));
}

static int add_totals(struct text *lines)
{
    vector_for_each (entry, &core->spaces) {
        const struct space *space = *entry;
        text_format(lines, "  %q", (space->device_level ?: space->level)->name);
        if (space->pool && space->device != NO_DEVICE)
            text_format(lines, " on device %d", space->device);
        text_format(lines, "%s  peak %b, still held %b, %u allocations\n",
                    space->is_sampled ? " (sampled)" : "", ledger_peak(&space->ledger),
                    space->ledger.live.bytes, space->ledger.allocations);
    }
    return 0;
}

int query_totals(struct text *lines)
{
    return ANSWER(add_totals(lines));
}

static int add_activity(struct text *lines)
{
    vector_for_each (level, &core->levels)
        if ((*level)->first->pool)
            text_format(lines, "pool: %q\n", (*level)->first->pool);
    text_format(lines, "open scopes: %u\n", (uint64_t)scopes->open_count);
    vector_for_each (session, &sessions->list) {
        const struct session_request *request = &(*session)->outcome.request;
        text_format(lines, "session: %u %s %s %q\n", request->id,
                    request->is_debugging ? "debugging" : "profiling",
                    (*session)->is_closed ? "expired" : "open", request->name);
    }
    vector_for_each (note, &core->notes)
        text_format(lines, "note: %q\n", note->text);
    return lines->is_cut ? -ERANGE : 0;
}

int query_activity(struct text *lines)
{
    return ANSWER(add_activity(lines));
}

static int read_usage(uint64_t id, const struct space_pattern *spaces,
                      struct gpumemtrace_usage *out)
{
    struct open_scope *scope = scopes_find(scopes, id);
    int level = core_find_level(core, spaces);
    if (!scope || level < 0)
        return scope ? 0 : -ENOENT;
    struct usage usage = scope_read(scopes, scope, level);
    *out = (struct gpumemtrace_usage){.peak_bytes = usage.peak_bytes,
                                      .peak_increase_bytes = usage.peak_increase_bytes,
                                      .delta_bytes = usage.delta_bytes,
                                      .live_bytes = core->levels.items[level]->bytes};
    return 0;
}

int query_scope_usage(uint64_t id, const struct space_pattern *spaces,
                      struct gpumemtrace_usage *usage)
{
    *usage = (struct gpumemtrace_usage){0};
    return ANSWER(read_usage(id, spaces, usage));
}

/* The devices are given as their sum. */
static int add_scope_line(uint64_t id, const char *message, struct text *line)
{
    struct open_scope *scope = scopes_find(scopes, id);
    if (!scope)
        return -ENOENT;
    text_format(line, "gpumemtrace: [%q] %q%s", path_of(&scopes->paths, scope->path)->label,
                message, *message ? ": " : "");
    uint64_t pooled_bytes = 0;
    for (size_t place = 0; place < core->levels.count; place++) {
        const struct level *level = core->levels.items[place];
        if (level->device != NO_DEVICE)
            continue;
        pooled_bytes += level->first->pool ? level->bytes : 0;
        struct usage usage = scope_read(scopes, scope, place);
        text_format(line, "%q%s %s%b, now %b, peak %b; ", level->name,
                    level->first->is_sampled ? " (sampled)" : "", usage.delta_bytes < 0 ? "" : "+",
                    usage.delta_bytes, level->bytes, usage.peak_bytes);
    }
    text_format(line, "pools hold %b", pooled_bytes);
    return 0;
}

int query_scope_line(uint64_t id, const char *message, struct text *line)
{
    return ANSWER(add_scope_line(id, message, line));
}

int query_scope_reset_peak(uint64_t id)
{
    return ANSWER(scopes_reset_peak(scopes, id) ? 0 : -ENOENT);
}

int query_scope_end(uint64_t id)
{
    return ANSWER(scopes_end(scopes, id) ? 0 : -ENOENT);
}

int query_tensor_pile(enum pile_test test)
{
    return ANSWER(tensors_have_pile(&the_collector.tensors, test));
}

static int add_search(const struct search_result *result, struct text *lines)
{
    const struct kept_search *search =
        searches_add(&the_collector.searches, &the_collector.tensors, result);
    if (lines)
        search_describe(search, lines);
    return 0;
}

int query_add_search(const struct search_result *result, struct text *lines)
{
    return ANSWER(add_search(result, lines));
}

/* Tells the hooks what the open sessions want of them, and passes the result on. */
static int review_sessions(int result)
{
    sessions_expire(sessions);
    bool debugs = false, traps = false;
    vector_for_each (session, &sessions->list) {
        debugs |= !(*session)->is_closed && (*session)->outcome.request.is_debugging;
        traps |= !(*session)->is_closed && (*session)->awaits_trap;
    }
    debugging_generation = debugs ? fork_generation : 0;
    trapping_generation = traps ? fork_generation : 0;
    return result;
}

int query_session_start(const struct session_request *request)
{
    return ANSWER(review_sessions(sessions_start(sessions, request) ? 0 : -EMFILE));
}

static int stop_session(uint64_t id, struct session_outcome **outcome)
{
    struct session *session = sessions_stop(sessions, id);
    if (!session)
        return -ENOENT;
    if (session->outcome.report.is_reported)
        encode_session(session, core);
    session_drop_windows(session);
    *outcome = &session->outcome;
    return 0;
}

int query_session_stop(uint64_t id, struct session_outcome **outcome)
{
    return ANSWER(review_sessions(stop_session(id, outcome)));
}

void session_outcome_destroy(struct session_outcome *outcome)
{
    session_destroy((struct session *)outcome);
}

int query_sessions_expire(void)
{
    return ANSWER(review_sessions(0));
}

/* It reads no figure, so it leaves alone a request that is being held back. */
int query_trap(uint32_t thread)
{
    int is_due = 0;
    return DRAIN(is_due = review_sessions(sessions_take_trap(sessions, thread))) ? is_due : -ENOMEM;
}
