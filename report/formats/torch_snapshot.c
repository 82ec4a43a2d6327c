/* One pool of one process, as torch.cuda.memory._dump_snapshot would write it. */
#include "report/formats/formats.h"

#include "report/analysis/fold.h"
#include "report/analysis/layout.h"
#include "report/analysis/ooms.h"
#include "report/analysis/pools.h"
#include "report/base/pickle.h"
#include "report/model/events.h"
#include "report/view/phrases.h"
#include "report/view/standing.h"

#include <sys/param.h>

/* PyTorch keeps its small blocks in segments, or mappings, of this size. */
enum { SMALL_SEGMENT_BYTES = 2 << 20, MAX_TRACED_DEVICES = 64 };

struct writer {
    FILE *out;
    int64_t time_ns;
    struct table memos; /* of literals, symbols and stacks, by their addresses */
    uint32_t memo_count;
    /* While a trace is written. */
    const struct space *pool;
    size_t next_oom;
    int64_t events, first_event; /* that no gap separates from the time */
};

/* If this gives false, write the value and then call remember. */
static bool recall(struct writer *writer, const void *key)
{
    uintptr_t number = (uintptr_t)table_get(&writer->memos, (uintptr_t)key);
    if (number)
        pickle_recall(writer->out, number - 1);
    return number;
}

static void remember(struct writer *writer, const void *key)
{
    pickle_remember(writer->out, table_index(&writer->memos, (uintptr_t)key, writer->memo_count++));
}

/* The text must stay where it is. */
static void write_text_once(struct writer *writer, const char *text)
{
    if (recall(writer, text))
        return;
    pickle_text(writer->out, text);
    remember(writer, text);
}

static void write_int_item(struct writer *writer, const char *key, int64_t number)
{
    write_text_once(writer, key);
    pickle_int(writer->out, number);
}

static void write_text_item(struct writer *writer, const char *key, const char *text)
{
    write_text_once(writer, key);
    write_text_once(writer, text);
}

static void begin_list_item(struct writer *writer, const char *key)
{
    write_text_once(writer, key);
    pickle_list(writer->out);
}

static void append_dict(struct writer *writer)
{
    pickle_end_dict(writer->out);
    pickle_append(writer->out);
}

static void write_frame(struct writer *writer, struct symbol *symbol)
{
    if (recall(writer, symbol))
        return;
    pickle_begin_dict(writer->out);
    write_text_item(writer, "name", symbol_name(symbol));
    write_text_item(writer, "filename", symbol->file ?: "??");
    write_int_item(writer, "line", symbol->line);
    pickle_end_dict(writer->out);
    remember(writer, symbol);
}

static void write_frames_item(struct writer *writer, const struct frame *stack)
{
    write_text_once(writer, "frames");
    if (recall(writer, stack))
        return;
    SCOPED struct folded_stack folded = {0};
    stack_fold(stack, &folded);
    pickle_list(writer->out);
    array_for_each (symbol, &folded) {
        write_frame(writer, *symbol);
        pickle_append(writer->out);
    }
    remember(writer, stack);
}

static void write_block(struct writer *writer, const struct placed_block *block, bool is_live)
{
    pickle_begin_dict(writer->out);
    write_int_item(writer, "address", (int64_t)block->address);
    write_int_item(writer, "size", block->bytes);
    write_int_item(writer, "requested_size", is_live ? block->bytes : 0);
    write_text_item(writer, "state", is_live ? "active_allocated" : "inactive");
    write_frames_item(writer, block->stack);
    append_dict(writer);
}

static void write_gap(struct writer *writer, uint64_t start, uint64_t end)
{
    if (start < end)
        write_block(writer,
                    &(struct placed_block){.address = start, .bytes = (int64_t)(end - start)},
                    false);
}

/* Writes the segment that `*next` points to, with the mappings that adjoin it, and moves past its
 * blocks. Returns their bytes. */
static int64_t write_segment(struct writer *writer, const struct space *pool,
                             const struct placed_block **next, const struct placed_block *last)
{
    const struct placed_block *segment = (*next)++, *first = *next;
    uint64_t at = segment->address, end = at + segment->bytes;
    for (; *next < last; ++*next) {
        bool adjoins = (*next)->segment == SEGMENT_MAPPED && segment->segment == SEGMENT_MAPPED &&
                       (*next)->address == end;
        if (!adjoins && (*next)->address >= end)
            break;
        end += adjoins ? (*next)->bytes : 0;
    }
    int64_t used_bytes = 0;
    pickle_begin_dict(writer->out);
    begin_list_item(writer, "blocks");
    for (const struct placed_block *block = first; block < *next; block++) {
        if (block->segment || block->address < at || (uint64_t)block->bytes > end - block->address)
            continue;
        write_gap(writer, at, block->address);
        write_block(writer, block, true);
        at = block->address + block->bytes;
        used_bytes += block->bytes;
    }
    write_gap(writer, at, end);
    write_int_item(writer, "device", MAX(pool->device, 0));
    write_int_item(writer, "address", (int64_t)segment->address);
    write_int_item(writer, "total_size", (int64_t)(end - segment->address));
    write_int_item(writer, "allocated_size", used_bytes);
    write_int_item(writer, "active_size", used_bytes);
    write_int_item(writer, "requested_size", used_bytes);
    write_int_item(writer, "stream", 0);
    write_text_item(writer, "segment_type",
                    segment->bytes > SMALL_SEGMENT_BYTES ? "large" : "small");
    write_text_once(writer, "segment_pool_id");
    pickle_int(writer->out, 0);
    pickle_int(writer->out, 0);
    pickle_pair(writer->out);
    write_frames_item(writer, segment->stack);
    append_dict(writer);
    return used_bytes;
}

static bool has_segment_records(const struct space *pool)
{
    array_for_each (backing, &pool->process->backings)
        if (backing->pool == pool && backing->is_inferred)
            return false;
    return true;
}

static void write_segments(struct writer *writer, const struct space *pool, struct moment moment)
{
    SCOPED struct layout layout = pool_layout(pool, writer->time_ns);
    int64_t bytes = 0;
    for (const struct placed_block *next = layout.items;
         next && next < layout.items + layout.count;)
        if (next->segment)
            bytes += write_segment(writer, pool, &next, layout.items + layout.count);
        else
            next++;
    SCOPED struct reading held = space_read(pool, moment);
    if (held.bytes > bytes && has_segment_records(pool) &&
        (moment.kind != MOMENT_TIME || held.time_ns == writer->time_ns))
        run_warn(pool->process->run,
                 "the snapshot places only %s of the %s that %s held then; to keep every event, "
                 "record with GPUMEMTRACE_EVENTS=gpu",
                 size_words(bytes).text, size_words(held.bytes).text, pool->name);
}

static void begin_action(struct writer *writer, const char *action, int64_t time_ns, int64_t bytes,
                         const struct frame *stack)
{
    pickle_begin_dict(writer->out);
    write_text_item(writer, "action", action);
    write_int_item(writer, "size", bytes);
    write_int_item(writer, "stream", 0);
    write_int_item(writer, "time_us",
                   writer->pool->process->run->start_realtime_ns / 1000 + time_ns / 1000);
    write_frames_item(writer, stack);
}

static void write_ooms_until(struct writer *writer, int64_t time_ns)
{
    const struct process *process = writer->pool->process;
    for (; writer->next_oom < process->ooms.count; writer->next_oom++) {
        const struct oom *oom = &process->ooms.items[writer->next_oom];
        if (oom->time_ns > time_ns)
            return;
        if (oom_space(process, oom) != writer->pool)
            continue;
        begin_action(writer, "oom", oom->time_ns,
                     oom_has_size(oom) ? (int64_t)MIN(oom->requested_bytes, INT64_MAX) : 0,
                     oom->stack);
        write_int_item(writer, "device_free", MAX(oom->free_bytes, 0));
        append_dict(writer);
    }
}

static void find_last_gap(const struct event *event, void *context)
{
    struct writer *writer = context;
    if (event->missing_before && event->time_ns <= writer->time_ns)
        writer->first_event = writer->events;
    writer->events++;
}

static void write_event(const struct event *event, void *context)
{
    static const char *const actions[][2][3] = {
        [NO_SEGMENT] = {{"alloc"}, {"free_requested", "free_completed"}},
        [SEGMENT_ALLOCATED] = {{"segment_alloc"}, {"segment_free"}},
        [SEGMENT_MAPPED] = {{"segment_map"}, {"segment_unmap"}}};
    struct writer *writer = context;
    if (writer->events++ < writer->first_event || event->space != writer->pool ||
        event->time_ns > writer->time_ns)
        return;
    write_ooms_until(writer, event->time_ns - 1);
    /* A block's free has the frames of its allocation, as in PyTorch's own. */
    const struct frame *stack = event->segment ? event->stack : event->site->stack;
    for (const char *const *action = actions[event->segment][event->is_free]; *action; action++) {
        begin_action(writer, *action, event->time_ns, event->bytes, stack);
        write_int_item(writer, "addr", (int64_t)event->address);
        append_dict(writer);
    }
}

static void write_trace(struct writer *writer, const struct space *pool)
{
    writer->pool = pool;
    writer->next_oom = writer->events = writer->first_event = 0;
    events_visit_with_segments(pool->process, find_last_gap, writer);
    writer->events = 0;
    events_visit_with_segments(pool->process, write_event, writer);
    write_ooms_until(writer, writer->time_ns);
}

/* The pool that ran out; else the largest on a GPU; else the largest. */
static const struct space *choose_pool(const struct process *process)
{
    const struct oom *oom = process_final_oom(process);
    const struct space *best = NULL;
    array_for_each (backing, &process->backings) {
        const struct space *pool = backing->pool;
        if (pool->is_selected && oom && oom_space(process, oom) == pool)
            return pool;
        if (pool->is_selected &&
            (!best || (COMPARE(space_is_gpu(pool), space_is_gpu(best))
                           ?: COMPARE(space_peak(pool), space_peak(best))) > 0))
            best = pool;
    }
    return best;
}

static const struct space *choose_among_processes(struct run *run)
{
    SCOPED struct standing standing = run_standing(run);
    const struct space *chosen = NULL;
    array_for_each (process, &standing.major) {
        const struct space *pool = choose_pool(*process);
        if (pool && chosen)
            run_warn(run,
                     "a snapshot holds one process, here %s; choose another with --rank or --pid",
                     process_phrase(chosen->process).text);
        chosen = chosen ?: pool;
    }
    if (!chosen)
        run_warn(run, "the snapshot is empty: no pool had blocks in CUDA's memory");
    else if (!has_segment_records(chosen))
        run_warn(run, "the snapshot has no segments: this capture is older than their records");
    return chosen;
}

/* The same pool's space on a device, or NULL. */
static const struct space *part_on(const struct space *pool, int device)
{
    const struct space *part =
        process_find_space(pool->process, KIND_POOL,
                           pool->device == NO_DEVICE && !device ? NO_DEVICE : device, pool->pool);
    return part && part->is_selected ? part : NULL;
}

void write_torch_snapshot(FILE *out, struct run *run, const struct filters *filters)
{
    const struct space *pool = choose_among_processes(run);
    struct writer writer = {.out = out};
    struct moment moment = filters->at;
    int devices = 0;
    if (pool) {
        if (!filters->has_at)
            moment.kind = process_final_oom(pool->process) ? MOMENT_OOM : MOMENT_END;
        writer.time_ns = space_moment_ns(pool, moment);
        for (int device = 0; device < MAX_TRACED_DEVICES; device++)
            devices = part_on(pool, device) ? device + 1 : devices;
    }
    pickle_begin(out);
    pickle_begin_dict(out);
    begin_list_item(&writer, "segments");
    for (int device = 0; device < devices; device++) {
        const struct space *part = part_on(pool, device);
        if (part)
            write_segments(&writer, part,
                           moment.kind == MOMENT_PEAK && part != pool
                               ? (struct moment){MOMENT_TIME, writer.time_ns}
                               : moment);
    }
    begin_list_item(&writer, "device_traces");
    for (int device = 0; device < devices; device++) {
        pickle_list(out);
        if (part_on(pool, device))
            write_trace(&writer, part_on(pool, device));
        pickle_append(out);
    }
    pickle_end_dict(out);
    pickle_end(out);
    free(writer.memos.slots);
}
