/* Compression for the formats that need it. Any thread. */
#pragma once

#include "report/base/memory.h"

/* Declare it SCOPED. */
NAMED_ARRAY(bytes, unsigned char);

struct bytes gzip(const void *plain, size_t length);
