#include "collector/intervals/sessions.h"

#include "collector/gpu/queries.h"

#include <sys/param.h>

/* After a session has opened or closed. */
static void review(struct collector *collector)
{
    collector->sessions->due_ns = UINT64_MAX;
    sessions_for_each (session, collector)
        if (!(*session)->is_closed)
            collector->sessions->due_ns = MIN(collector->sessions->due_ns, (*session)->deadline_ns);
    vector_for_each (space, &collector->spaces)
        (*space)->is_observed = collector_observes(collector, *space);
}

/* An error that has no thread yet came from the last event. */
static void blame_errors(struct collector *collector)
{
    sessions_for_each (entry, collector) {
        struct session *session = *entry;
        if (session->awaits_trap && !session->erring_thread && !session->is_closed &&
            gpu_probe(collector).errors_total > session->baseline.probe.errors_total)
            session->erring_thread = collector->sessions->thread;
    }
}

void sessions_catch_up(struct collector *collector)
{
    if (!collector->sessions)
        return;
    if (collector->sessions->may_have_erred)
        blame_errors(collector);
    if (collector->time_ns <= collector->sessions->due_ns)
        return;
    sessions_for_each (session, collector)
        if (!(*session)->is_closed && collector->time_ns > (*session)->deadline_ns)
            session_close(*session, collector, (*session)->deadline_ns);
    review(collector);
}

bool sessions_start(struct collector *collector, const struct session_request *request)
{
    if (!collector->sessions)
        collector->sessions = heap_alloc(sizeof *collector->sessions);
    if (collector->sessions->list.count == MAX_SESSIONS)
        return false;
    vector_push(&collector->sessions->list, session_create(collector, request));
    review(collector);
    return true;
}

struct session *sessions_stop(struct collector *collector, uint64_t id)
{
    sessions_catch_up(collector);
    sessions_for_each (entry, collector) {
        struct session *session = *entry;
        if (session->request.id != id)
            continue;
        if (!session->is_closed)
            session_close(session, collector, collector->time_ns);
        struct sessions *sessions = collector->sessions;
        struct session **end = sessions->list.items + --sessions->list.count;
        memmove(entry, entry + 1, (end - entry) * sizeof *entry);
        review(collector);
        if (!sessions->list.count)
            sessions_deinit(collector);
        return session;
    }
    return NULL;
}

void sessions_deinit(struct collector *collector)
{
    if (!collector->sessions)
        return;
    sessions_for_each (session, collector)
        session_destroy(*session);
    vector_deinit(&collector->sessions->list);
    heap_free(collector->sessions, sizeof *collector->sessions);
    collector->sessions = NULL;
}

bool sessions_watch(const struct collector *collector, const struct space *space)
{
    sessions_for_each (session, collector)
        if (!(*session)->is_closed && session_chooses(*session, space))
            return true;
    return false;
}

bool sessions_take_trap(struct collector *collector, uint32_t thread)
{
    sessions_catch_up(collector);
    bool is_due = false;
    sessions_for_each (session, collector) {
        if ((*session)->awaits_trap && (*session)->erring_thread == thread) {
            (*session)->awaits_trap = false;
            is_due = true;
        }
    }
    return is_due;
}

void sessions_before_event(struct collector *collector, const struct memory_action *action)
{
    sessions_catch_up(collector);
    struct sessions *sessions = collector->sessions;
    bool is_host = action->type <= ACTION_RESTORE && action->kind == KIND_HOST;
    sessions->thread = collector->thread;
    sessions->may_have_erred = !is_host;
    sessions->is_restoring = action->type == ACTION_RESTORE;
    sessions->may_fail =
        action->type == ACTION_FREE && (!is_host || action->bytes == FREE_MAY_FAIL);
}

void sessions_observe(struct collector *collector, const struct space *space,
                      const struct change *change, bool is_free)
{
    const struct sessions *sessions = collector->sessions;
    sessions_for_each (entry, collector) {
        struct session *session = *entry;
        struct window *window =
            session->is_closed ? NULL : session_window(session, collector, space);
        if (!window)
            continue;
        struct session_level *level = session_level_of(session, space);
        level->live_bytes += is_free ? -change->amount.bytes : change->amount.bytes;
        level->peak_bytes = MAX(level->peak_bytes, level->live_bytes);
        uint64_t time_ns = collector->time_ns - session->start_ns;
        if (is_free)
            window_free(window, change, time_ns, sessions->may_fail);
        else if (sessions->is_restoring)
            window_restore(window, change, time_ns);
        else
            window_alloc(window, change, time_ns);
    }
}
