/* The tensors of a mark against a model that copies every block at each one, on seeded random
 * events; and many shapes, and piles. */
#include "tests/unit/collector/gpu_fixture.h"

enum { SLOTS = 12, STEPS = 20000, SLOT_BYTES = 1 << 20 };

/* Each has a size of its own, which is also its shape. */
static struct model_tensor {
    bool is_live, is_parameter, is_parameter_at_peak, is_at_peak;
} model[STEPS + 1];

static void make(uint64_t slot, int64_t size, uint32_t stack, uint32_t layer)
{
    pool_send(POOL_ALLOC, TORCH_POOL, (slot + 1) * SLOT_BYTES, size, stack);
    SEND((&(struct tensor_shape){0, 1, {size}}), TENSOR_SHAPE, .address = (slot + 1) * SLOT_BYTES,
         .bytes = layer);
}

static void label(uint64_t slot)
{
    struct tensor_label found = {(slot + 1) * SLOT_BYTES, NO_LAYER, TAG_PARAMETER};
    SEND(&found, TENSOR_LABELS, .payload_bytes = sizeof found);
}

static struct tensor_rows list(int mark)
{
    return tensors_list(&collector.tensors, collector.tensors.books.items, mark);
}

static void compare(int mark)
{
    struct tensor_rows rows = list(mark);
    size_t count = 0;
    for (int size = 1; size <= STEPS; size++)
        count += mark < 0 ? model[size].is_live : model[size].is_at_peak;
    ck_assert_uint_eq(rows.count, count);
    vector_for_each (row, &rows) {
        const struct model_tensor *tensor = &model[row->held.bytes];
        ck_assert_int_eq(row->shape.sizes[0], (int64_t)row->held.bytes);
        ck_assert(mark < 0 ? tensor->is_live : tensor->is_at_peak);
        ck_assert_int_eq(row->category == TAG_PARAMETER,
                         mark < 0 ? tensor->is_parameter : tensor->is_parameter_at_peak);
    }
    vector_deinit(&rows);
}

START_TEST(a_mark_learns_from_later_censuses_and_forgets_nothing)
{
    uint64_t random = 0x9e3779b97f4a7c15;
    int sizes[SLOTS] = {0}, level = 0, peak = 0;
    start();
    for (int step = 1; step <= STEPS; step++) {
        uint64_t slot = random_below(&random, SLOTS);
        if (step % 7 == 0) {
            for (slot = 0; slot < SLOTS; slot++) {
                struct model_tensor *tensor = &model[sizes[slot]];
                if ((tensor->is_parameter = sizes[slot] && random_below(&random, 2)))
                    label(slot);
                tensor->is_parameter_at_peak |= tensor->is_parameter;
            }
            SEND(NULL, TENSOR_CENSUS);
        } else if (sizes[slot]) {
            pool_send(POOL_FREE, TORCH_POOL, (slot + 1) * SLOT_BYTES, 0, 0);
            model[sizes[slot]].is_live = false;
            level -= sizes[slot];
            sizes[slot] = 0;
        } else {
            make(slot, sizes[slot] = step, 1, NO_LAYER);
            model[step].is_live = true;
            level += step;
        }
        for (int size = 1; level > peak && size <= step; size++) {
            model[size].is_at_peak = model[size].is_live;
            model[size].is_parameter_at_peak = model[size].is_parameter;
        }
        peak = level > peak ? level : peak;
        if (step % 23 == 0) {
            compare(MARK_PEAK);
            compare(BREAKDOWN_AT_END);
        }
    }
    finish();
}

START_TEST(among_very_many_shapes_the_large_ones_keep_theirs)
{
    start();
    for (int size = 1; size <= 10000; size++)
        make(size, size, 1, NO_LAYER);
    make(0, SLOT_BYTES, 1, NO_LAYER);
    struct tensor_rows rows = list(MARK_PEAK);
    ck_assert_uint_eq(rows.count, 2);
    vector_for_each (row, &rows)
        ck_assert_uint_eq(row->held.bytes, row->shape.rank == 1 ? SLOT_BYTES : 10000 * 10001 / 2);
    vector_deinit(&rows);
    finish();
}

START_TEST(a_pile_is_of_one_layer_and_is_news_once)
{
    start();
    for (int slot = 0; slot < 40; slot++)
        make(slot, 1, 1, slot + 1);
    ck_assert(!tensors_have_pile(&collector.tensors, PILE_OF_ANY_LEAK));
    for (int count = 1; count <= 70; count++) {
        make(200 + count, 1, 3, 1);
        ck_assert_int_eq(tensors_have_pile(&collector.tensors, PILE_OF_ANY_LEAK), count >= 8);
        ck_assert_int_eq(tensors_have_pile(&collector.tensors, PILE_TAKE),
                         count == 16 || count == 64);
    }
    finish();
}

START_TEST(a_models_state_is_a_pile_only_at_exit)
{
    start();
    for (int slot = 0; slot < 40; slot++) {
        make(slot, 1, 2, NO_LAYER);
        label(slot);
    }
    SEND(NULL, TENSOR_CENSUS);
    ck_assert(!tensors_have_pile(&collector.tensors, PILE_IS_NEWS));
    ck_assert(tensors_have_pile(&collector.tensors, PILE_OF_ANY_LEAK));
    finish();
}

RUN_TESTS(a_mark_learns_from_later_censuses_and_forgets_nothing,
          among_very_many_shapes_the_large_ones_keep_theirs,
          a_pile_is_of_one_layer_and_is_news_once, a_models_state_is_a_pile_only_at_exit)
