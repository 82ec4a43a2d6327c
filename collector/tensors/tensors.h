/* What each block of pool:torch is: its shape, its layer and its category, now and at the marks.
 * Under the drain lock.
 *
 * A census may tell what a block is long after a mark was taken. So a mark's tensors are the live
 * blocks that are older than the mark, and those that have departed since. */
#pragma once

#include "collector/inlet/tensor_events.h"
#include "collector/pools/pools.h"

struct tensor {
    struct tensor_shape shape;
    uint32_t layer, thread;
    uint32_t born_census, labelled_census; /* how many had ended before it; the last to find it */
    uint8_t category;
};

/* Tensors that are alike. What comes before `held` is its key, and has no padding. */
struct tensor_row {
    struct tensor_shape shape;
    uint32_t site, layer, category, evidence;
    struct holding held;
};

struct tensor_rows {
    struct tensor_row *items;
    size_t count, capacity;
};

struct tensor_mark {
    uint64_t epoch;
    uint32_t censuses; /* that had ended by then */
    struct tensor_rows departed;
    bool is_changed;
};

struct site_category {
    uint8_t category;
    bool is_changed;
};

/* The tensors of one device. */
struct tensor_book {
    struct pool_part *part;
    struct tensor_mark marks[MARK_COUNT];
    VECTOR(struct site_category) sites;
    bool is_changed;
    uint64_t due_ns; /* for its tables to be written again */
};

struct tensors {
    struct pools *pools;
    struct pool *pool; /* NULL until a block has been described */
    VECTOR(struct tensor_book) books;
    VECTOR(char *) layers;
    VECTOR(struct tensor *) spare;
    uint32_t censuses;
    struct map pile_limits;
};

void tensors_init(struct tensors *tensors, struct pools *pools);

void tensors_describe(struct tensors *tensors, const struct memory_action *action,
                      const struct tensor_shape *shape);
void tensors_label(struct tensors *tensors, const struct tensor_label *labels, size_t count);
void tensors_end_census(struct tensors *tensors);

/* Brought up to date with the ledger's. */
struct tensor_mark *tensors_mark(const struct tensors *tensors, struct tensor_book *book,
                                 enum mark_id mark);
/* At a mark, or at BREAKDOWN_AT_END. If there are very many, the small ones lose their shapes. The
 * rows are the caller's. */
struct tensor_rows tensors_list(const struct tensors *tensors, struct tensor_book *book, int mark);

/* Whether blocks of one site and layer have piled up. Those of a model or an optimizer count only
 * for PILE_OF_ANY_LEAK. */
bool tensors_have_pile(struct tensors *tensors, enum pile_test test);

/* The block of pool:torch that has this address, or NULL. */
static inline struct pool_block *tensors_block_at(const struct tensors *tensors, uint64_t address)
{
    return tensors->pool ? pool_block_at(tensors->pool, address) : NULL;
}

/* Without those whose memory is unmapped. */
#define tensors_for_each_block(block, tensors)                                         \
    pool_for_each_block (block, (tensors)->pool,                                       \
                         (tensors)->pool ? pool_block_from((tensors)->pool, 0) : NULL) \
        if (block->space == block->part->space)
