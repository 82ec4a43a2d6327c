/* What the hooks tell the collector about the blocks of pool:torch. Any thread. */
#pragma once

#include "common/capture/format.h"

enum { NO_LAYER = 0, UNKNOWN_RANK = -1, MAX_LAYER_BYTES = 256, MAX_PATH_BYTES = 200 };

/* Send it up to its last size. */
struct tensor_shape {
    int32_t dtype, rank;
    int64_t sizes[MAX_RANK];
};

static inline size_t tensor_shape_bytes(const struct tensor_shape *shape)
{
    return offsetof(struct tensor_shape, sizes) +
           (shape->rank > 0 ? shape->rank : 0) * sizeof *shape->sizes;
}

/* What a census found a block to be. With TAG_NONE it only gives the layer. */
struct tensor_label {
    uint64_t address;
    uint32_t layer, category;
};

struct holder_name {
    enum holder_kind kind;
    char path[MAX_PATH_BYTES], type[64], place[128];
    /* Objects whose paths are equal this far have one holder: up to the largest container. */
    uint32_t stem_bytes;
};

/* The first claim on a block counts. */
struct holder_claim {
    uint64_t address;
    uint32_t holder;
};

struct search_result {
    enum search_reason reason;
    unsigned gaps;
    const struct holder_name *names;
    const struct holder_claim *claims;
    size_t name_count, claim_count;
};

enum pile_test {
    PILE_OF_ANY_LEAK, /* as few as a report could call a leak */
    PILE_IS_NEWS,     /* many more than when it was last taken */
    PILE_TAKE,        /* the same, and each such pile counts as taken */
};
