/* The records of tensors and of their holders. */
#include "collector/capture/records.h"

/* A table is written whole. So routine updates leave a pause after it, which grows with its cost.
 */
enum { PAUSE_NS = 500000000, ROW_PAUSE_NS = 2000000, BLOCK_PAUSE_NS = 50000 };
enum { SHAPE_BYTES = 24 * MAX_RANK };

static struct capture_text shape_text(const struct tensor_shape *shape, struct text *text)
{
    for (int i = 0; i < shape->rank; i++)
        text_format(text, i ? ", %u" : "[%u", (uint64_t)shape->sizes[i]);
    text_add(text, shape->rank > 0 ? "]" : shape->rank == 0 ? "[]" : "");
    return capture_string(text->bytes);
}

void put_oom_tensor(struct update *update, const struct tensor_shape *shape)
{
    TEXT_BUFFER(text, SHAPE_BYTES);
    UPDATE_PUT(update, OOM_TENSOR, oom_tensor, shape_text(shape, &text), shape->dtype);
}

/* Returns the pause that it calls for. */
static uint64_t put_table(struct update *update, const struct tensors *tensors,
                          struct tensor_book *book, int mark, uint64_t time_ns)
{
    struct tensor_rows rows = tensors_list(tensors, book, mark);
    UPDATE_PUT(update, TENSOR_TABLE, tensor_table, book->part->space->id, mark, time_ns,
               tensors->censuses);
    uint64_t pause_ns = PAUSE_NS;
    vector_for_each (row, &rows) {
        TEXT_BUFFER(text, SHAPE_BYTES);
        UPDATE_PUT(update, TENSOR, tensor, row->site, row->layer, shape_text(&row->shape, &text),
                   row->shape.dtype, row->category, row->evidence, row->held.bytes,
                   row->held.blocks);
        pause_ns += ROW_PAUSE_NS + row->held.blocks * BLOCK_PAUSE_NS;
    }
    vector_deinit(&rows);
    return pause_ns;
}

static void put_book(struct update *update, const struct tensors *tensors, struct tensor_book *book)
{
    const struct space *space = book->part->space;
    uint64_t now_ns = tensors->pools->gpu->core->time_ns, pause_ns = 0;
    if (update->extent == EXTENT_ROUTINE && now_ns < book->due_ns)
        return;
    vector_for_each (site, &book->sites)
        if (site->category && update_takes_at_once(update, &site->is_changed))
            UPDATE_PUT(update, TENSOR_SITE, tensor_site, space->id, site - book->sites.items,
                       site->category);
    for (int id = 0; id < MARK_COUNT; id++) {
        struct tensor_mark *mark = tensors_mark(tensors, book, id);
        if (mark->epoch && update_takes_at_once(update, &mark->is_changed))
            pause_ns += put_table(update, tensors, book, id, space->ledger.marks[id].time_ns);
    }
    if (update_takes_at_once(update, &book->is_changed))
        pause_ns += put_table(update, tensors, book, BREAKDOWN_AT_END, now_ns);
    if (update->extent != EXTENT_WHOLE)
        book->due_ns = now_ns + pause_ns;
}

static void put_search(struct update *update, const struct kept_search *search)
{
    update_put(update, RECORD_SEARCH, &search->record);
    vector_for_each (holder, &search->holders) {
        const struct holder_name *name = &holder->name;
        if (holder->held.blocks)
            UPDATE_PUT(update, HOLDER, holder, name->kind, capture_string(name->path),
                       capture_string(name->type), capture_string(name->place), name->stem_bytes);
        vector_for_each (site, &holder->sites)
            update_put(update, RECORD_HOLDER_SITE, site);
    }
}

void put_tensors(struct update *update, struct tensors *tensors, struct searches *searches,
                 struct written *written)
{
    update->payer = PAYER_NOBODY;
    for (; written->layers < tensors->layers.count; written->layers++)
        UPDATE_PUT(update, LAYER, layer, written->layers + 1,
                   capture_string(tensors->layers.items[written->layers]));
    vector_for_each (book, &tensors->books)
        put_book(update, tensors, book);
    for (size_t i = 0; i < sizeof searches->slots / sizeof *searches->slots; i++) {
        struct kept_search *search = &searches->slots[i];
        if (search->holders.count && update_takes_at_once(update, &search->is_changed))
            put_search(update, search);
    }
}
