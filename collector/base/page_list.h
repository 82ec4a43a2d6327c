/* The list of the library's own mappings. It takes no lock, and a fork at any moment leaves the
 * child no entry for memory that is not ours. Any thread. */
#pragma once

#include "collector/base/pages.h"

struct own_pages {
    uintptr_t start, end; /* equal if there are none */
    enum pages_use use;
};

/* After the pages are mapped. False when there is no memory. */
bool page_list_add(struct own_pages pages);
/* Before they are unmapped. Returns the entry that began there. */
struct own_pages page_list_remove(uintptr_t start);
/* The lowest entry that ends above the address. */
struct own_pages page_list_next(uintptr_t address);
/* Hands each entry to `visit`, which may remove it. */
void page_list_visit(void (*visit)(struct own_pages pages, void *context), void *context);
