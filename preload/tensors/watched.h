/* The program's modules and optimizers that we have come across, held by weak references. With the
 * GIL, in the process that found PyTorch, unless noted. */
#pragma once

#include "preload/python/api.h"

struct watched {
    struct watched *next, **link;
    object *address, *weak;
    uint32_t layer;             /* NO_LAYER until a census has named it */
    uint64_t child_in, seen_in; /* the census's marks */
};

/* The oldest. */
extern struct watched *watched_list;

struct watched *watched_find(const object *value);
/* Finds or adds it, during an inspection. NULL if it cannot be watched. */
struct watched *watched_add(object *value);
/* A new reference; NULL if it is being destroyed. */
object *watched_object(const struct watched *watched);
void watched_set_layer(struct watched *watched, uint32_t layer);
/* This one needs no GIL. */
uint32_t watched_layer(const object *module);
