/* What the stand-ins for PyTorch's libraries share. USAGE is the symbol's name. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#ifndef USAGE
#define USAGE "report_usage"
#define VERSION ""
#endif

struct device {
    int8_t type, index;
};

void report_usage(void *block, int64_t bytes, size_t allocated, size_t reserved,
                  struct device device) __asm__(USAGE);
