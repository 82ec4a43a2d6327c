/* An array kept so that its first item has the lowest key. KEY(&item) gives an item's key. */
#pragma once

#include <stddef.h>

/* Restores the order after the key at `start` has risen. */
#define min_heap_sift(items, count, start, KEY)                                            \
    do {                                                                                   \
        size_t at_ = (start);                                                              \
        typeof(*(items)) moving_ = (items)[at_];                                           \
        for (size_t child_; (child_ = 2 * at_ + 1) < (count); at_ = child_) {              \
            if (child_ + 1 < (count) && KEY(&(items)[child_ + 1]) < KEY(&(items)[child_])) \
                child_++;                                                                  \
            if (KEY(&moving_) <= KEY(&(items)[child_]))                                    \
                break;                                                                     \
            (items)[at_] = (items)[child_];                                                \
        }                                                                                  \
        (items)[at_] = moving_;                                                            \
    } while (0)

#define min_heap_make(items, count, KEY)           \
    for (size_t parent_ = (count) / 2; parent_--;) \
    min_heap_sift(items, count, parent_, KEY)
