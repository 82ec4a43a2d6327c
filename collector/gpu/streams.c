#include "collector/gpu/streams.h"

#include "collector/gpu/gpu.h"

/* A stream that is destroyed while it is busy stays until its context is waited for. */
enum { MAX_BUSY_STREAMS = 1 << 16 };

/* A stream from the launch that found it idle until it is idle again. */
struct stream {
    uint64_t id, context;
    uint64_t key; /* 0 once it is destroyed */
    uint64_t launched, completed;
};

/* A stream's first `launched` kernels. */
struct point {
    uint64_t stream_id, launched;
};

struct points {
    uint64_t context;
    VECTOR(struct point) list;
};

/* Default streams differ by context and thread. Handles are user addresses, so the top bit keeps
 * the two kinds of key apart. */
static uint64_t stream_key(const struct gpu *gpu, uint64_t context, uint64_t handle)
{
    if (handle != STREAM_LEGACY && handle != STREAM_PER_THREAD)
        return handle;
    uint64_t thread = handle == STREAM_PER_THREAD ? thread_key(gpu->core) : 0;
    return (context * 0x9e3779b97f4a7c15 + thread) | (uint64_t)1 << 63;
}

void streams_launch(struct gpu *gpu, uint64_t context, uint64_t handle, uint64_t kernels)
{
    struct streams *streams = &gpu->streams;
    if (!kernels)
        return;
    resets_see_launch(gpu, context);
    uint64_t key = stream_key(gpu, context, handle);
    struct stream *stream = map_get(&streams->open, key);
    if (!stream) {
        if (streams->busy.count == MAX_BUSY_STREAMS)
            return core_note(gpu->core, 0,
                             "Too many streams had work that the program never waited for; the "
                             "kernels in flight leave out the later ones.");
        map_insert(&streams->open, key)->pointer = stream = heap_alloc(sizeof *stream);
        *stream = (struct stream){.id = ++streams->made, .key = key, .context = context};
        map_insert(&streams->busy, stream->id)->pointer = stream;
    }
    stream->launched += kernels;
    streams->in_flight += kernels;
}

static void close_stream(struct streams *streams, uint64_t key)
{
    struct stream *stream = map_take(&streams->open, key).pointer;
    if (stream)
        stream->key = 0;
}

static void complete(struct streams *streams, struct point point)
{
    struct map_entry *entry = map_find(&streams->busy, point.stream_id);
    struct stream *stream = entry ? entry->pointer : NULL;
    if (!stream || point.launched <= stream->completed)
        return;
    streams->in_flight -= point.launched - stream->completed;
    stream->completed = point.launched;
    if (stream->completed < stream->launched)
        return;
    map_remove(&streams->busy, entry);
    close_stream(streams, stream->key);
    heap_free(stream, sizeof *stream);
}

static void add_stream(struct points *points, const struct stream *stream)
{
    vector_push(&points->list, (struct point){stream->id, stream->launched});
}

static void add_context(const struct streams *streams, struct points *points, uint64_t context)
{
    map_for_each (entry, &streams->busy)
        if (((struct stream *)entry->pointer)->context == context)
            add_stream(points, entry->pointer);
}

/* Removes an entry of `events` or `waits`. */
static void forget(struct map *map, uint64_t key)
{
    struct points *points = map_take(map, key).pointer;
    if (!points)
        return;
    vector_deinit(&points->list);
    heap_free(points, sizeof *points);
}

/* Sets such an entry to the work that the target stands for now. */
static void remember(struct gpu *gpu, struct map *map, uint64_t key,
                     const struct gpu_target *target)
{
    struct streams *streams = &gpu->streams;
    forget(map, key);
    if (!streams->in_flight || !key)
        return;
    struct points *points = heap_alloc(sizeof *points);
    points->context = target->context;
    if (target->event) {
        const struct points *recorded = map_get(&streams->events, target->event);
        if (recorded)
            vector_for_each (point, &recorded->list)
                vector_push(&points->list, *point);
    } else if (target->stream) {
        const struct stream *stream =
            map_get(&streams->open, stream_key(gpu, target->context, target->stream));
        if (stream)
            add_stream(points, stream);
    } else {
        add_context(streams, points, target->context);
    }
    map_insert(map, key)->pointer = points;
}

void streams_begin_wait(struct gpu *gpu, const struct gpu_target *target)
{
    remember(gpu, &gpu->streams.waits, thread_key(gpu->core), target);
}

void streams_end_wait(struct gpu *gpu, bool has_succeeded)
{
    struct streams *streams = &gpu->streams;
    const struct points *points = map_get(&streams->waits, thread_key(gpu->core));
    if (points && has_succeeded)
        vector_for_each (point, &points->list)
            complete(streams, *point);
    forget(&streams->waits, thread_key(gpu->core));
}

void streams_see_idle(struct gpu *gpu, const struct gpu_target *target)
{
    streams_begin_wait(gpu, target);
    streams_end_wait(gpu, true);
}

void streams_record_event(struct gpu *gpu, uint64_t event, const struct gpu_target *target)
{
    remember(gpu, &gpu->streams.events, event, target);
}

void streams_destroy_event(struct streams *streams, uint64_t event)
{
    forget(&streams->events, event);
}

void streams_destroy(struct streams *streams, uint64_t stream)
{
    close_stream(streams, stream);
}

void streams_end_context(struct streams *streams, uint64_t context)
{
    struct points running = {0};
    add_context(streams, &running, context);
    vector_for_each (point, &running.list)
        complete(streams, *point);
    vector_deinit(&running.list);

    VECTOR(uint64_t) events = {0};
    map_for_each (entry, &streams->events)
        if (((struct points *)entry->pointer)->context == context)
            vector_push(&events, entry->key);
    vector_for_each (event, &events)
        forget(&streams->events, *event);
    vector_deinit(&events);
}
