/* The library's own memory, straight from the kernel and zeroed. Any thread. */
#pragma once

#include <stddef.h>

enum { PAGE_BYTES = 4096, HUGE_PAGE_BYTES = 2 << 20 };

enum pages_fork {
    PAGES_INHERITED, /* a forked child keeps the contents */
    PAGES_WIPED,     /* a forked child must not use them; from Linux 4.14 it reads zeros */
};

/* NULL when there is no memory. */
void *pages_map(size_t bytes, enum pages_fork fork);
void *pages_remap(void *pages, size_t old_bytes, size_t new_bytes);
void pages_unmap(void *pages, size_t bytes);
/* For a large table that is used all over. */
void pages_prefer_huge(void *pages, size_t bytes);
/* For a new table that is about to be filled all over. A page that is first read and then written
 * faults twice, and the second fault interrupts every other core. */
void pages_populate(void *start, size_t bytes);
/* Gives back the whole pages inside the range, which then read as zeros. */
void pages_discard(void *start, size_t bytes);
