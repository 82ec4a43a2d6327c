/* A growing array on the library's heap. Zero is empty. One thread at a time. */
#pragma once

#include "collector/base/heap.h"

#define VECTOR(type)            \
    struct {                    \
        type *items;            \
        size_t count, capacity; \
    }

/* False when there is no memory. */
#define vector_reserve(vector, total)                                                             \
    ((total) <= (vector)->capacity || ({                                                          \
         void *items_ =                                                                           \
             vector_grow((vector)->items, &(vector)->capacity, (total), sizeof *(vector)->items); \
         if (items_)                                                                              \
             (vector)->items = items_;                                                            \
         items_ != NULL;                                                                          \
     }))

/* Appends an item and returns its address; NULL when there is no memory. */
#define vector_push(vector, ...)                           \
    ({                                                     \
        typeof(*(vector)->items) item_ = __VA_ARGS__;      \
        typeof((vector)->items) slot_ = NULL;              \
        if (vector_reserve(vector, (vector)->count + 1)) { \
            slot_ = &(vector)->items[(vector)->count++];   \
            *slot_ = item_;                                \
        }                                                  \
        slot_;                                             \
    })

/* `item` points to each element in turn. */
#define vector_for_each(item, vector)                      \
    for (typeof(&*(vector)->items) item = (vector)->items; \
         item && item < (vector)->items + (vector)->count; item++)

#define vector_deinit(vector)                                                  \
    (heap_free((vector)->items, (vector)->capacity * sizeof *(vector)->items), \
     (vector)->items = NULL, (vector)->count = (vector)->capacity = 0)

/* `to` is empty, and `from` becomes so. */
#define vector_move(to, from)                                                 \
    (*(to) = (typeof(*(to))){(from)->items, (from)->count, (from)->capacity}, \
     *(from) = (typeof(*(from))){0})

static inline void *vector_grow(void *items, size_t *capacity, size_t total, size_t item_bytes)
{
    size_t grown = *capacity * 2 > total ? *capacity * 2 : total;
    items = heap_grow(items, *capacity * item_bytes, grown * item_bytes);
    if (items)
        *capacity = grown;
    return items;
}
