#include "collector/intervals/sessions.h"

#include <sys/param.h>

void sessions_init(struct sessions *sessions, struct gpu *gpu)
{
    *sessions = (struct sessions){.gpu = gpu, .due_ns = UINT64_MAX};
}

static bool see_change(void *context, const struct space *space, const struct change *change)
{
    struct sessions *sessions = context;
    bool is_wanted = false;
    vector_for_each (session, &sessions->list)
        if (!(*session)->is_closed)
            is_wanted |= session_see(*session, sessions->gpu->core, space, change);
    return is_wanted;
}

bool sessions_start(struct sessions *sessions, const struct session_request *request)
{
    if (sessions->list.count == MAX_SESSIONS)
        return false;
    struct session *session = session_create(sessions->gpu, request);
    vector_push(&sessions->list, session);
    sessions->due_ns = MIN(sessions->due_ns, session->deadline_ns);
    core_observe(sessions->gpu->core, (struct observer){see_change, sessions});
    return true;
}

void sessions_expire(struct sessions *sessions)
{
    sessions->due_ns = UINT64_MAX;
    vector_for_each (entry, &sessions->list) {
        struct session *session = *entry;
        if (!session->is_closed && sessions->gpu->core->time_ns > session->deadline_ns) {
            attempt_end(sessions->gpu, HELD_EVENT_PATIENCE_NS);
            session_close(session, sessions->gpu, session->deadline_ns);
        }
        if (!session->is_closed)
            sessions->due_ns = MIN(sessions->due_ns, session->deadline_ns);
    }
}

struct session *sessions_stop(struct sessions *sessions, uint64_t id)
{
    sessions_expire(sessions);
    vector_for_each (entry, &sessions->list) {
        struct session *session = *entry;
        if (session->outcome.request.id != id)
            continue;
        if (!session->is_closed)
            session_close(session, sessions->gpu, sessions->gpu->core->time_ns);
        struct session **end = sessions->list.items + --sessions->list.count;
        memmove(entry, entry + 1, (end - entry) * sizeof *entry);
        return session;
    }
    return NULL;
}

void sessions_blame(struct sessions *sessions)
{
    sessions->blamed_errors = sessions->gpu->errors.total;
    vector_for_each (session, &sessions->list)
        if (!(*session)->erring_thread && !(*session)->is_closed)
            (*session)->erring_thread = sessions->gpu->core->thread;
}

bool sessions_take_trap(struct sessions *sessions, uint32_t thread)
{
    bool is_due = false;
    vector_for_each (session, &sessions->list) {
        if ((*session)->awaits_trap && (*session)->erring_thread == thread) {
            (*session)->awaits_trap = false;
            is_due = true;
        }
    }
    return is_due;
}
