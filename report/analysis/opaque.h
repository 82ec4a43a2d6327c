/* Recognises the pools that we cannot see into. Such a pool's whole arena is charged to its first
 * caller, who may hold none of it. One thread. */
#pragma once

#include "report/model/model.h"

struct opaque_pool {
    const char *name;      /* "Arrow's own pool"; interned */
    const char *next_step; /* how to see inside */
    /* Its arenas are so small that the lines which make it grow are a fair sample of its users. */
    bool is_fine_grained;
};

/* Lists the stacks that may be such a pool's. It needs no names. */
void opaque_prepare(struct run *run);
/* The pool that took memory with this stack, or NULL. Equal pools have one address. */
const struct opaque_pool *stack_opaque_pool(const struct frame *stack);
/* The same, but NULL for a fine-grained one. */
const struct opaque_pool *stack_coarse_pool(const struct frame *stack);

struct opaque_holding {
    const struct opaque_pool *pool;
    const struct frame *stack; /* of its largest site */
    int64_t bytes, largest_bytes;
};

/* Declare it SCOPED. */
NAMED_ARRAY(opaque_holdings, struct opaque_holding);

/* Whether to leave a site out. */
typedef bool site_filter(const struct site *site, void *context);
/* What each such pool held at a space's peak, without the ignored sites. `skips` may be NULL. */
struct opaque_holdings space_opaque_holdings(const struct space *space, site_filter *skips,
                                             void *context);
/* For a pool on the host: what the resident peak was seen to have in it; and the most that it can
 * have had, with the unexplained memory. */
int64_t opaque_surveyed_bytes(const struct process *process, const struct opaque_pool *pool);
int64_t opaque_resident_bytes(const struct process *process, const struct opaque_holding *holding);
