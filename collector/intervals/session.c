#include "collector/intervals/session.h"

enum { MAX_REQUEST_TEXTS = MAX_SESSION_SPACES + 2 };

/* Gives the number of texts. Some may be NULL. */
static size_t list_texts(struct session_request *request, const char **texts[MAX_REQUEST_TEXTS])
{
    size_t count = 0;
    texts[count++] = &request->name;
    texts[count++] = &request->options.path;
    for (size_t i = 0; i < request->pattern_count; i++)
        texts[count++] = &request->patterns[i].pool;
    return count;
}

static struct session_sum *sum_of(struct session *session, const struct space *space)
{
    return space->kind == KIND_POOL ? &session->pools : &session->others;
}

static bool chooses(const struct session_request *request, const struct space *space)
{
    for (size_t i = 0; i < request->pattern_count; i++)
        if (space_matches(space, &request->patterns[i]))
            return true;
    return false;
}

/* A space that is new since the last call has not changed yet: session_see comes first. */
static void open_windows(struct session *session, const struct core *core)
{
    const struct session_request *request = &session->outcome.request;
    while (session->by_space.count < core->spaces.count) {
        const struct space *space = core->spaces.items[session->by_space.count];
        struct window *window = NULL;
        if (chooses(request, space)) {
            window = window_create(space, session->windows.count, request->options.short_lived_ns);
            vector_push(&session->windows, window);
            sum_of(session, space)->bytes += window->start_bytes;
        }
        vector_push(&session->by_space, window);
    }
}

struct session *session_create(const struct gpu *gpu, const struct session_request *request)
{
    struct session *session = heap_alloc(sizeof *session);
    session->outcome.request = *request;
    const char **texts[MAX_REQUEST_TEXTS];
    for (size_t i = list_texts(&session->outcome.request, texts); i--;)
        *texts[i] = *texts[i] ? heap_copy_string(*texts[i]) : NULL;

    session->start_ns = gpu->core->time_ns;
    uint64_t limit_ns = request->options.time_limit_ns;
    if (!limit_ns || __builtin_add_overflow(session->start_ns, limit_ns, &session->deadline_ns))
        session->deadline_ns = UINT64_MAX;
    session->awaits_trap = request->is_debugging && request->options.trap;
    session->tally = tally_take(gpu);
    open_windows(session, gpu->core);
    session->pools.interval = interval_begin(session->pools.bytes);
    session->others.interval = interval_begin(session->others.bytes);
    return session;
}

void session_drop_windows(struct session *session)
{
    vector_for_each (window, &session->windows)
        window_destroy(*window);
    vector_deinit(&session->windows);
    vector_deinit(&session->by_space);
}

void session_destroy(struct session *session)
{
    const char **texts[MAX_REQUEST_TEXTS];
    for (size_t i = list_texts(&session->outcome.request, texts); i--;)
        heap_free_string((char *)*texts[i]);
    session_drop_windows(session);
    tally_deinit(&session->tally);
    vector_deinit(&session->outcome.findings);
    vector_deinit(&session->outcome.chunks);
    heap_free(session, sizeof *session);
}

bool session_see(struct session *session, const struct core *core, const struct space *space,
                 const struct change *change)
{
    open_windows(session, core);
    struct window *window = session->by_space.items[space->id];
    if (!window)
        return false;
    struct session_sum *sum = sum_of(session, space);
    sum->bytes += change->type == CHANGE_FREE ? -change->amount.bytes : change->amount.bytes;
    interval_raise(&sum->interval, sum->bytes);
    window_change(window, *change, core->time_ns - session->start_ns);
    return true;
}

void session_close(struct session *session, const struct gpu *gpu, uint64_t end_ns)
{
    open_windows(session, gpu->core);
    struct tally start = session->tally;
    session->tally = tally_since(gpu, &start, session->start_ns);
    tally_deinit(&start);
    session->notes = gpu->core->notes.count;
    session->outcome.report.duration_ns = end_ns - session->start_ns;
    session_summarise(session);
    if (session->outcome.report.is_reported)
        vector_for_each (window, &session->windows)
            window_complete(*window);
    session->is_closed = true;
}
