/* Allocation for the command: growing arrays, arenas and scoped frees. Running out of memory ends
 * the command with a message and status 2, so nothing here returns NULL. One thread. */
#pragma once

#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>

#define COUNT_OF(items) (sizeof(items) / sizeof *(items))

/* Zeroed. */
__attribute__((returns_nonnull)) void *allocate(size_t count, size_t item_bytes);
__attribute__((returns_nonnull, format(printf, 1, 2))) char *string_printf(const char *format, ...);
__attribute__((noreturn)) void out_of_memory(void);

/* Frees a pointer, an ARRAY or a struct that begins with one, when its scope ends. */
#define SCOPED __attribute__((cleanup(free_first_member)))
void free_first_member(void *variable);

/* Zero is empty. Free `items` to release it. */
#define ARRAY(type) NAMED_ARRAY(, type)
/* The same as `struct name`, for one that is passed or returned. */
#define NAMED_ARRAY(name, type) \
    struct name {               \
        type *items;            \
        size_t count, capacity; \
    }

#define array_last(array) ((array)->items[(array)->count - 1])

#define array_reserve(array, total) \
    ((array)->items = array_grow((array)->items, &(array)->capacity, total, sizeof *(array)->items))

/* Gives back the room for growth. */
#define array_trim(array) ((array)->capacity = 0, array_reserve(array, (array)->count + 1))

/* Appends an item and returns its address. Earlier items may move. */
#define array_push(array, ...)                        \
    ({                                                \
        typeof(*(array)->items) pushed = __VA_ARGS__; \
        array_reserve(array, (array)->count + 1);     \
        (array)->items[(array)->count] = pushed;      \
        &(array)->items[(array)->count++];            \
    })

/* `item` points to each element in turn. */
#define array_for_each(item, array)                      \
    for (typeof(*(array)->items) *item = (array)->items; \
         item && item < (array)->items + (array)->count; item++)

#define array_sort(array, compare)                                                           \
    ((array)->count ? qsort((array)->items, (array)->count, sizeof *(array)->items, compare) \
                    : (void)0)

/* -1, 0 or 1, for sorting. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* Defines an order for array_sort, by a comparison of the items that `x` and `y` point to:
 *   ORDER(by_size, struct site, FALLING(bytes) ?: RISING(id)); */
#define ORDER(name, type, comparison)             \
    static int name(const void *a, const void *b) \
    {                                             \
        const typeof(type) *x = a, *y = b;        \
        return comparison;                        \
    }
#define RISING(member) COMPARE(x->member, y->member)
#define FALLING(member) COMPARE(y->member, x->member)

/* Every nth of `count` items makes at most `most`; 0 is no limit. */
static inline size_t stride_for(size_t count, size_t most)
{
    return most && count > most ? (count + most - 1) / most : 1;
}

__attribute__((returns_nonnull)) void *array_grow(void *items, size_t *capacity, size_t total,
                                                  size_t item_bytes);

/* Small objects that are freed together. Zero is empty. */
struct arena {
    ARRAY(char *) blocks;
    size_t left; /* in the last block */
};

/* Zeroed, and aligned for pointers and 64-bit integers. */
__attribute__((returns_nonnull)) void *arena_allocate(struct arena *arena, size_t bytes);
__attribute__((returns_nonnull)) void *arena_copy(struct arena *arena, const void *from,
                                                  size_t bytes);
void arena_deinit(struct arena *arena);

/* A stream whose text is in `*text`, for the caller to free, once the stream is closed. */
__attribute__((returns_nonnull)) FILE *memory_stream_open(char **text, size_t *length);
void memory_stream_close(FILE *stream);
