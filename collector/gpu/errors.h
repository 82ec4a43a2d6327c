/* Misuse of CUDA and pool blocks. Under the drain lock. */
#pragma once

#include "collector/base/map.h"
#include "collector/base/vector.h"
#include "common/capture/format.h"

struct block;
struct gpu;

struct error {
    struct capture_error record; /* its stacks are ids of frames.h */
    bool is_changed;
};

struct errors {
    VECTOR(struct error) list;
    struct map by_site;
    uint64_t total;
};

/* `block` may be NULL. */
struct capture_error error_about(enum error_kind kind, const char *call, uint64_t address,
                                 uint32_t stack, const struct block *block);
void errors_add(struct gpu *gpu, struct capture_error record);
