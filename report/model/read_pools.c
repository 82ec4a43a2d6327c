/* The records of common/capture/pool_records.h. */
#include "report/model/reader.h"

#include "common/pool_names.h"

static int64_t space_id(struct reader *reader, int64_t id)
{
    return reader_range(reader, id, 0, MAX_SPACES - 1, "space");
}

static int64_t pair_key(struct reader *reader, int64_t pool_space, int64_t space)
{
    return space_id(reader, pool_space) * MAX_SPACES + space_id(reader, space);
}

static int64_t size_or_unknown(struct reader *reader, int64_t bytes)
{
    return bytes == UNKNOWN ? UNKNOWN : reader_figure(reader, bytes, "size");
}

void read_pool(struct reader *reader, const struct capture_pool *record)
{
    struct capture_pool *pool =
        KEYED(&reader->pools, RECORD_POOL, space_id(reader, record->space), MAX_SPACES, "pools");
    if (pool)
        *pool = (struct capture_pool){
            record->space, size_or_unknown(reader, record->reserved_bytes),
            size_or_unknown(reader, record->reserved_peak_bytes), record->is_unmapped > 0};
}

void read_backing(struct reader *reader, const struct capture_backing *record)
{
    int64_t mark = reader_range(reader, record->mark, BREAKDOWN_AT_END, UINT8_MAX, "mark");
    struct numbered_backing *numbered =
        KEYED(&reader->backings, RECORD_BACKING,
              pair_key(reader, record->pool_space, record->space), MAX_SPACES, "backings of pools");
    if (!numbered || mark >= MARK_COUNT)
        return;
    numbered->pool_space = record->pool_space;
    numbered->space = record->space;
    unsigned bit = 1U << (mark + 1);
    numbered->partial_marks &= ~bit;
    numbered->partial_marks |= record->claimed_bytes < record->segment_bytes ? bit : 0;
    *(mark < 0 ? &numbered->backing.at_end : &numbered->backing.at[mark]) =
        (struct fill){reader_figure(reader, record->claimed_bytes, "size"),
                      size_or_unknown(reader, record->used_bytes),
                      reader_figure(reader, record->rounding_bytes, "size")};
}

void read_backing_site(struct reader *reader, const struct capture_backing_site *record)
{
    int64_t key = pair_key(reader, record->pool_space, record->space) * MAX_SITES +
                  reader_range(reader, record->site, 0, MAX_SITES - 1, "site");
    struct capture_backing_site *site =
        KEYED(&reader->backing_sites, RECORD_BACKING_SITE, key, MAX_ITEMS, "sites of segments");
    if (site)
        *site = *record;
}

void read_oom_survivor(struct reader *reader, const struct capture_oom_survivor *record)
{
    struct oom *oom = reader->oom;
    if (!oom)
        reader_fault(reader, "is corrupt: a survivor follows no out-of-memory");
    else if (reader_has_room(reader, oom->survivors.count, MAX_ITEMS, "survivors"))
        array_push(&oom->survivors,
                   {reader_stack(reader, record->stack),
                    reader_range(reader, record->blocks, 0, MAX_FIGURE / 2, "block count"),
                    reader_range(reader, record->bytes, 0, MAX_FIGURE / 2, "size"),
                    reader_figure(reader, record->idle_bytes, "size")});
}

void read_layout(struct reader *reader, const struct capture_layout *record)
{
    reader->process->layout.count = 0;
    reader->layout_ns = reader_time(reader, record->time_ns);
}

void read_layout_block(struct reader *reader, const struct capture_layout_block *record)
{
    struct layout *layout = &reader->process->layout;
    if (reader_has_room(reader, layout->count, MAX_ITEMS, "blocks of pools"))
        array_push(layout, {record->space,
                            reader_range(reader, record->segment, 0, SEGMENT_MAPPED, "segment"),
                            record->address, reader_figure(reader, record->bytes, "size"),
                            reader_time(reader, record->allocated_ns),
                            reader_stack(reader, record->stack)});
}

/* NULL unless the capture has come as far as that space, and it is a pool or is not, as asked. */
static struct space *space_numbered(struct process *process, int64_t id, bool is_pool)
{
    struct space *space = process_space(process, id) ? &process->spaces.items[id] : NULL;
    return space && (space->kind == KIND_POOL) == is_pool ? space : NULL;
}

static void settle_backings(struct reader *reader)
{
    struct process *process = reader->process;
    array_for_each (numbered, &reader->backings) {
        struct space *pool = space_numbered(process, numbered->pool_space, true);
        numbered->backing.pool = pool;
        numbered->backing.space = space_numbered(process, numbered->space, false);
        if (!pool || !numbered->backing.space)
            continue;
        numbered->backing.is_partial = numbered->partial_marks;
        array_push(&process->backings, numbered->backing);
        if (pool->memory == KIND_POOL || pool->memory == KIND_PINNED)
            pool->memory = numbered->backing.space->kind;
    }
    array_for_each (record, &reader->backing_sites) {
        struct space *space = space_numbered(process, record->space, false);
        if (!space || (size_t)record->site >= space->sites.count ||
            !space_numbered(process, record->pool_space, true))
            continue;
        struct site *site = &space->sites.items[record->site];
        uintptr_t place = (uintptr_t)table_get(
            &reader->keys,
            pair_key(reader, record->pool_space, record->space) << 8 | RECORD_BACKING);
        site->is_all_segments = place && !reader->backings.items[place - 1].partial_marks &&
                                !site->pool_number && record->bytes >= site->total_bytes;
        site->pool_number = record->pool_space + 1;
    }
}

/* A capture with no backing records has only the levels of PyTorch's pool to go by. */
static void infer_backing(struct process *process, const struct space *pool)
{
    struct backing backing = {pool, process_find_space(process, KIND_DEVICE, pool->device, NULL),
                              .at_end.used_bytes = pool->live.bytes, .is_inferred = true};
    for (int id = 0; id < MARK_COUNT; id++) {
        const struct mark *mark = &pool->marks[id == MARK_PEAK ? MARK_DEVICE_PEAK : id];
        backing.at[id].used_bytes = mark->is_taken ? mark->held.bytes : UNKNOWN;
    }
    if (backing.space)
        array_push(&process->backings, backing);
}

void finish_pool_records(struct reader *reader)
{
    struct process *process = reader->process;
    array_for_each (space, &process->spaces) {
        space->memory = space->kind;
        space->reserved_bytes = space->reserved_peak_bytes = UNKNOWN;
    }
    array_for_each (record, &reader->pools) {
        struct space *pool = space_numbered(process, record->space, true);
        if (!pool)
            continue;
        pool->reserved_bytes = record->reserved_bytes;
        pool->reserved_peak_bytes = record->reserved_peak_bytes;
        pool->is_unmapped = record->is_unmapped;
    }
    settle_backings(reader);
    array_for_each (space, &process->spaces)
        if (space->memory == KIND_POOL && strcmp(space->pool, TORCH_POOL) == 0)
            infer_backing(process, space);
    /* The process went on after it, as when an exec fails. */
    if (reader->layout_ns != process->last_ns)
        process->layout.count = 0;
}
