/* Compression for the formats that need it. Any thread. */
#pragma once

#include "report/base/memory.h"

/* Declare it SCOPED. */
struct bytes {
    unsigned char *items;
    size_t count, capacity;
};

struct bytes gzip(const void *plain, size_t length);
