/* Misuse of CUDA and pool blocks. Under the drain lock. */
#pragma once

#include "collector/base/map.h"
#include "collector/base/vector.h"
#include "common/capture/format.h"

struct block;
struct collector;
struct update;

struct error {
    struct capture_error record; /* its stacks are ids of frames.h */
    uint64_t last_ns;
    bool is_changed;
};

struct errors {
    VECTOR(struct error) list;
    struct map by_site;
    uint64_t total;
};

void errors_deinit(struct errors *errors);
void errors_put(struct errors *errors, struct update *update);

/* `block` may be NULL. */
struct capture_error error_about(enum error_kind kind, const char *call, uint64_t address,
                                 uint32_t stack, const struct block *block);
void errors_add(struct collector *collector, struct capture_error record);
