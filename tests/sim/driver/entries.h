/* The table of every driver export, and the answer of those that are not simulated. Any thread may
 * call this. It names no CUDA type, since its stubs do not have the headers' signatures. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct driver_export {
    const char *base_name;
    int first_version;
    bool per_thread;
    void *function;
};

extern const struct driver_export exports[];
extern const size_t export_count;

int answer_unsupported(const char *name, void **counter);
