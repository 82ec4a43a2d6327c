/* Pages: the library's own, straight from the kernel and zeroed, and probes of the program's.
 * Any thread. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A table this large is worth huge pages, and is given back in steps of this size. */
enum { LARGE_TABLE_BYTES = 2 << 20 };

extern _Atomic size_t known_page_bytes;
size_t read_page_bytes(void);

static inline size_t page_bytes(void)
{
    return atomic_load_explicit(&known_page_bytes, memory_order_relaxed) ?: read_page_bytes();
}

static inline uintptr_t page_of(uintptr_t address)
{
    return address & -page_bytes();
}

static inline uintptr_t page_round_up(uintptr_t bytes)
{
    return page_of(bytes + page_bytes() - 1);
}

enum pages_use {
    PAGES_INHERITED, /* a forked child keeps the contents */
    PAGES_WIPED,     /* a forked child must not use them; from Linux 4.14 it reads zeros */
    /* These two are unmapped once tracking has stopped. */
    PAGES_STACKS, /* inherited; touched only between thread_enter and thread_leave, or in a drain */
    PAGES_FIGURES, /* wiped; what the collector allocates in a drain */
};

/* NULL when there is no memory. */
void *pages_map(size_t bytes, enum pages_use use);
void *pages_remap(void *pages, size_t old_bytes, size_t new_bytes);
void pages_unmap(void *pages, size_t bytes);
/* For page_list.c. */
void *pages_map_unlisted(size_t bytes);

size_t pages_total(enum pages_use use);
void pages_unmap_all(enum pages_use use);
/* Whether the process could map that much more. */
bool pages_would_fit(size_t bytes);
/* Call it before the kernel is told to lock every future mapping. Ours then stay unlocked. */
void pages_avoid_locking(void);

/* For a large table that is used all over. */
void pages_prefer_huge(void *pages, size_t bytes);
/* For a new table that is about to be filled all over. A page that is first read and then written
 * faults twice, and the second fault interrupts every other core. */
void pages_populate(void *start, size_t bytes);
/* Gives back the whole pages inside the range, which then read as zeros. */
void pages_discard(void *start, size_t bytes);

/* These ask the kernel, with no descriptor and no signal. */
bool page_is_readable(uintptr_t page);
bool range_is_readable(uintptr_t start, size_t bytes);
