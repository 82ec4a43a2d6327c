/* The pools that we see into: what to call them, and which sites are their segments. One thread. */
#pragma once

#include "report/model/model.h"

struct pool_facts {
    const char *name;  /* as the capture has it; NULL for a pool of the API */
    const char *title; /* NULL: its name */
    const char *noun;  /* for its blocks */
    /* What to do about each finding; NULL for the general advice. */
    const char *on_limit, *on_fragments, *on_idle, *on_leak, *on_churn;
};

extern const struct pool_facts *const torch_facts;

/* Never NULL; NULL stands for a pool of the API. */
const struct pool_facts *pool_facts(const struct space *pool);
/* A pool that takes memory on demand and keeps it as a cache, which is no leak of the program's. */
bool pool_is_builtin(const struct space *pool);
/* "torch", "torch pinned", "arena". */
const char *pool_title(const struct space *pool);
/* Its title and then these words. Interned. */
const char *pool_words(const struct space *pool, const char *words);
/* "torch tensors", "arena blocks". */
const char *pool_blocks_words(const struct space *pool);
/* The pool whose blocks an unmapped space holds. */
const struct space *pool_when_mapped(const struct space *unmapped);
/* "torch tensors and cache". */
const char *pool_segments_words(const struct space *pool);

/* The pool of which all the site's blocks are segments, or NULL. */
const struct space *site_pool(const struct space *space, const struct site *site);
/* Of the selected pools that have whole segments in the space, the one with the highest peak; or
 * NULL. */
const struct space *largest_pool_in(const struct space *space);
/* Whether PyTorch's caching allocator asked for a block, whether or not we saw its tensors. */
bool is_torch_segment(const struct frame *stack);
#define TORCH_SEGMENTS "torch tensors and cache"

/* Adds a note to each process in which PyTorch took device memory but reported no tensor. */
void pools_add_notes(struct run *run);
