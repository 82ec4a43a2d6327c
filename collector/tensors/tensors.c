#include "collector/tensors/tensors.h"

#include "collector/frames/memo.h"

enum { MOST_ROWS = 4096 };
enum { LEAST_LEAK_BLOCKS = 8, FIRST_PILE_BLOCKS = 16, PILE_GROWTH = 4 };

static const struct tensor undescribed = {.shape = {UNKNOWN_DTYPE, UNKNOWN_RANK}};

static struct tensor_book *book_of(struct tensors *tensors, struct pool_part *part)
{
    vector_for_each (book, &tensors->books)
        if (book->part == part)
            return book;
    return vector_push(&tensors->books, (struct tensor_book){.part = part});
}

struct tensor_mark *tensors_mark(const struct tensors *tensors, struct tensor_book *book,
                                 enum mark_id id)
{
    struct tensor_mark *mark = &book->marks[id];
    uint64_t epoch = book->part->space->ledger.marks[id].epoch;
    if (mark->epoch != epoch) {
        *mark = (struct tensor_mark){epoch, tensors->censuses, mark->departed, true};
        mark->departed.count = 0;
    }
    return mark;
}

/* A label holds until a census passes the block over, as when a program keeps an old gradient. */
static uint8_t category_after(const struct tensor *tensor, uint32_t censuses)
{
    return tensor->labelled_census >= censuses ? tensor->category : TAG_NONE;
}

static struct tensor_row row_of(const struct tensors *tensors, const struct pool_block *block,
                                uint32_t censuses, bool is_brief)
{
    const struct tensor *tensor = block->tensor ?: &undescribed;
    uint8_t category = category_after(tensor, censuses);
    enum tensor_evidence evidence = category || tensor->born_census < tensors->censuses
                                        ? EVIDENCE_RULED_OUT
                                    : is_brief ? EVIDENCE_BRIEF
                                               : EVIDENCE_LASTING;
    return (struct tensor_row){tensor->shape, block->site, tensor->layer,
                               category,      evidence,    {block->bytes, 1}};
}

static void see_departure(void *context, struct pool_block *block, bool is_freed)
{
    struct tensors *tensors = context;
    if (block->part->pool != tensors->pool)
        return;
    struct tensor_book *book = book_of(tensors, block->part);
    book->is_changed = true;
    bool is_brief = block->tensor && block->tensor->thread == tensors->pools->gpu->core->thread;
    for (int id = 0; block->space == block->part->space && id < MARK_COUNT; id++) {
        if (block->epoch >= block->space->ledger.marks[id].epoch)
            continue;
        struct tensor_mark *mark = tensors_mark(tensors, book, id);
        vector_push(&mark->departed, row_of(tensors, block, mark->censuses, is_brief));
        mark->is_changed = true;
    }
    if (is_freed && block->tensor)
        vector_push(&tensors->spare, block->tensor);
}

void tensors_init(struct tensors *tensors, struct pools *pools)
{
    *tensors = (struct tensors){.pools = pools};
    pools->watcher = (struct pool_watcher){see_departure, tensors};
}

void tensors_describe(struct tensors *tensors, const struct memory_action *action,
                      const struct tensor_shape *shape)
{
    vector_for_each (pool, &tensors->pools->list)
        if (!tensors->pool && strcmp((*pool)->name, TORCH_POOL) == 0)
            tensors->pool = *pool;
    struct pool_block *block = tensors_block_at(tensors, action->address);
    if (!block || block->tensor)
        return;
    block->tensor = tensors->spare.count ? tensors->spare.items[--tensors->spare.count]
                                         : heap_alloc(sizeof *block->tensor);
    *block->tensor = (struct tensor){.layer = action->bytes,
                                     .thread = tensors->pools->gpu->core->thread,
                                     .born_census = tensors->censuses};
    memcpy(&block->tensor->shape, shape, tensor_shape_bytes(shape));
    book_of(tensors, block->part)->is_changed = true;
}

static void label_site(struct tensor_book *book, uint32_t site, uint8_t category)
{
    while (book->sites.count <= site)
        vector_push(&book->sites, (struct site_category){0});
    if (book->sites.items[site].category != category)
        book->sites.items[site] = (struct site_category){category, true};
}

void tensors_label(struct tensors *tensors, const struct tensor_label *labels, size_t count)
{
    for (const struct tensor_label *label = labels; label < labels + count; label++) {
        struct pool_block *block = tensors_block_at(tensors, label->address);
        struct tensor *tensor = block ? block->tensor : NULL;
        if (!tensor || tensor->labelled_census > tensors->censuses)
            continue;
        tensor->layer = label->layer ?: tensor->layer;
        if (!label->category)
            continue;
        tensor->category = label->category;
        tensor->labelled_census = tensors->censuses + 1;
        if (block->space == block->part->space)
            label_site(book_of(tensors, block->part), block->site, label->category);
    }
}

void tensors_end_census(struct tensors *tensors)
{
    vector_for_each (book, &tensors->books) {
        book->is_changed = true;
        for (int id = 0; id < MARK_COUNT; id++)
            tensors_mark(tensors, book, id)->is_changed = true;
    }
    tensors->censuses++;
}

static void merge_row(struct tensor_rows *rows, struct map *places, const struct tensor_row *row)
{
    uint64_t words[offsetof(struct tensor_row, held) / sizeof(uint64_t)], key = 0;
    memcpy(words, row, sizeof words);
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        key = memo_mix(key + 1, words[i]);
    struct map_entry *place = map_insert(places, key | 1);
    if (place->value) {
        holding_add(&rows->items[place->value - 1].held, row->held);
    } else {
        vector_push(rows, *row);
        place->value = rows->count;
    }
}

static struct tensor_rows drop_small_shapes(struct tensor_rows all, uint64_t least_bytes)
{
    struct tensor_rows rows = {0};
    struct map places = {0};
    vector_for_each (row, &all) {
        if (row->held.bytes < least_bytes)
            row->shape = (struct tensor_shape){row->shape.dtype, UNKNOWN_RANK, {0}};
        merge_row(&rows, &places, row);
    }
    map_deinit(&places);
    vector_deinit(&all);
    return rows;
}

struct tensor_rows tensors_list(const struct tensors *tensors, struct tensor_book *book, int id)
{
    const struct tensor_mark now = {.epoch = UINT64_MAX, .censuses = tensors->censuses};
    const struct tensor_mark *mark = id < 0 ? &now : tensors_mark(tensors, book, id);
    struct tensor_rows rows = {0};
    struct map places = {0};
    vector_for_each (row, &mark->departed)
        merge_row(&rows, &places, row);
    tensors_for_each_block (block, tensors) {
        if (block->part != book->part || block->epoch >= mark->epoch)
            continue;
        struct tensor_row row = row_of(tensors, block, mark->censuses, false);
        merge_row(&rows, &places, &row);
    }
    map_deinit(&places);
    uint64_t listed = 0;
    vector_for_each (row, &rows)
        listed += row->held.bytes;
    INVARIANT(
        listed ==
        (id < 0 ? book->part->space->ledger.live : book->part->space->ledger.marks[id].held).bytes);
    return rows.count > MOST_ROWS ? drop_small_shapes(rows, listed / MOST_ROWS + 1) : rows;
}

bool tensors_have_pile(struct tensors *tensors, enum pile_test test)
{
    struct map piles = {0};
    tensors_for_each_block (block, tensors)
        if (block->tensor &&
            (test == PILE_OF_ANY_LEAK || !category_after(block->tensor, tensors->censuses)))
            map_insert(&piles, ((uint64_t)block->stack << 32 | block->tensor->layer) + 1)->value++;
    bool has_pile = false;
    map_for_each (pile, &piles) {
        const struct map_entry *limit = map_find(&tensors->pile_limits, pile->key);
        if (pile->value < (test == PILE_OF_ANY_LEAK ? LEAST_LEAK_BLOCKS
                           : limit                  ? limit->value
                                                    : FIRST_PILE_BLOCKS))
            continue;
        has_pile = true;
        if (test == PILE_TAKE)
            map_insert(&tensors->pile_limits, pile->key)->value = pile->value * PILE_GROWTH;
    }
    map_deinit(&piles);
    return has_pile;
}
