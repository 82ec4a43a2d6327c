/* The latest searches for the holders of tensors, with the blocks that each holder has. Under the
 * drain lock. */
#pragma once

#include "collector/tensors/tensors.h"
#include "common/text.h"

enum { SEARCHES_PER_REASON = 2 };

struct kept_holder {
    struct holder_name name;
    struct holding held;
    VECTOR(struct capture_holder_site) sites;
};

struct kept_search {
    struct capture_search record;
    VECTOR(struct kept_holder) holders; /* they add up to all tensors */
    bool is_changed;
};

/* Zero is empty. */
struct searches {
    struct kept_search slots[SEARCH_REASONS * SEARCHES_PER_REASON];
    uint64_t counts[SEARCH_REASONS];
};

const struct kept_search *searches_add(struct searches *searches, const struct tensors *tensors,
                                       const struct search_result *result);
/* Adds a line with its gaps, and one for each holder: bytes, blocks, kind, path, type and place,
 * between tabs. */
void search_describe(const struct kept_search *search, struct text *lines);
