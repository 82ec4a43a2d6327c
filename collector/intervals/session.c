#include "collector/intervals/session.h"

#include "collector/gpu/queries.h"

static void note_kernel(const struct capture_kernel *kernel, void *argument)
{
    struct baseline *baseline = argument;
    while (baseline->kernels.count <= (size_t)kernel->id)
        vector_push(&baseline->kernels, (struct kernel_start){0});
    baseline->kernels.items[kernel->id] =
        (struct kernel_start){kernel->launches, kernel->timed_launches, kernel->total_ns};
}

static void note_error(const struct capture_error *error, void *argument)
{
    struct baseline *baseline = argument;
    while (baseline->error_counts.count <= (size_t)error->id)
        vector_push(&baseline->error_counts, 0);
    baseline->error_counts.items[error->id] = error->count;
}

static void take_baseline(const struct collector *collector, struct baseline *baseline)
{
    baseline->probe = gpu_probe(collector);
    for (int direction = 0; direction < TRANSFER_DIRECTION_COUNT; direction++)
        baseline->transfers[direction] = gpu_transfers(collector, direction);
    gpu_visit_kernels(collector, note_kernel, baseline);
    gpu_visit_errors(collector, 0, note_error, baseline);
}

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

struct session *session_create(struct collector *collector, const struct session_request *request)
{
    struct session *session = heap_alloc(sizeof *session);
    session->request = *request;
    const char **texts[MAX_REQUEST_TEXTS];
    for (size_t i = list_texts(&session->request, texts); i--;)
        *texts[i] = *texts[i] ? heap_copy_string(*texts[i]) : NULL;

    session->start_ns = collector->time_ns;
    uint64_t limit_ns = request->options.time_limit_ns;
    if (!limit_ns || __builtin_add_overflow(session->start_ns, limit_ns, &session->deadline_ns))
        session->deadline_ns = UINT64_MAX;
    session->awaits_trap = request->is_debugging && request->options.trap;
    take_baseline(collector, &session->baseline);
    vector_for_each (space, &collector->spaces) {
        if (!session_chooses(session, *space))
            continue;
        struct session_level *level = session_level_of(session, *space);
        level->start_bytes += (*space)->ledger.live.bytes;
        level->peak_bytes = level->live_bytes = level->start_bytes;
    }
    return session;
}

static void drop_windows(struct session *session)
{
    vector_for_each (window, &session->windows)
        if (*window)
            window_destroy(*window);
    vector_deinit(&session->windows);
}

void session_destroy(struct session *session)
{
    const char **texts[MAX_REQUEST_TEXTS];
    for (size_t i = list_texts(&session->request, texts); i--;)
        heap_free_string((char *)*texts[i]);
    drop_windows(session);
    vector_deinit(&session->baseline.kernels);
    vector_deinit(&session->baseline.error_counts);
    vector_deinit(&session->findings);
    update_deinit(&session->file);
    heap_free(session, sizeof *session);
}

bool session_chooses(const struct session *session, const struct space *space)
{
    const struct session_request *request = &session->request;
    for (size_t i = 0; i < request->pattern_count; i++)
        if (space_pattern_matches(&request->patterns[i], space->kind, space->device, space->pool))
            return true;
    return false;
}

/* Every change to a chosen space comes through here first, so a space without a window is still
 * as it was at the start. */
struct window *session_window(struct session *session, const struct collector *collector,
                              const struct space *space)
{
    while (session->windows.count <= space->id) {
        const struct space *next = collector->spaces.items[session->windows.count];
        uint64_t short_lived_ns = session->request.options.short_lived_ns;
        vector_push(&session->windows,
                    session_chooses(session, next) ? window_create(next, short_lived_ns) : NULL);
    }
    return session->windows.items[space->id];
}

void session_close(struct session *session, struct collector *collector, uint64_t end_ns)
{
    vector_for_each (space, &collector->spaces)
        session_window(session, collector, *space);
    session->report.duration_ns = end_ns - session->start_ns;
    session_summarise(session, collector);
    if (session->report.is_reported)
        session_encode(session, collector);
    drop_windows(session);
    session->is_closed = true;
}

struct error_visit {
    struct session *session;
    void (*visit)(struct session *, struct capture_error);
};

static void visit_if_new(const struct capture_error *error, void *argument)
{
    const struct error_visit *visit = argument;
    const struct baseline *baseline = &visit->session->baseline;
    struct capture_error own = *error;
    if ((size_t)own.id < baseline->error_counts.count)
        own.count -= baseline->error_counts.items[own.id];
    if (own.count)
        visit->visit(visit->session, own);
}

void session_visit_errors(struct session *session, const struct collector *collector,
                          void (*visit)(struct session *, struct capture_error))
{
    gpu_visit_errors(collector, session->start_ns, visit_if_new,
                     &(struct error_visit){session, visit});
}

struct capture_transfer session_transfers(const struct session *session,
                                          const struct collector *collector,
                                          enum transfer_direction direction)
{
    struct capture_transfer transfer = gpu_transfers(collector, direction);
    transfer.copies -= session->baseline.transfers[direction].copies;
    transfer.bytes -= session->baseline.transfers[direction].bytes;
    return transfer;
}
