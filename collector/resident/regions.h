/* The process's mappings, as the kernel lists them. The thread that writes the capture, outside the
 * drain lock. */
#pragma once

#include "collector/base/vector.h"

#include <stdint.h>

enum region_type {
    REGION_ANONYMOUS,
    REGION_HEAP,
    REGION_STACK,
    REGION_STATIC, /* the zeroed data that follows a module's file */
    REGION_FILE,
    REGION_SHARED,
};

struct region {
    uint64_t start, end;
    uint64_t object; /* which file or segment it maps; 0 for none */
    enum region_type type;
};

struct regions {
    struct region *items; /* in rising order */
    size_t count, capacity;
};

/* Those that can be accessed. False if they cannot be read, or there is no memory. */
bool regions_read(struct regions *regions);
/* NULL if none holds the address. */
struct region *regions_find(const struct regions *regions, uint64_t address);
