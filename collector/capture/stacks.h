/* Gives the modules, locations and frames of collector/frames/frames.h the capture's numbers, which
 * a rewrite leaves as they are. Zero is empty. The writer's thread. */
#pragma once

#include "collector/base/id_table.h"
#include "collector/capture/update.h"

struct numbering {
    struct id_table numbers;
    VECTOR(uint32_t) ids;
};

struct stack_numbers {
    struct numbering modules, locations, frames;
    VECTOR(uint32_t) unnumbered;
};

/* How many of each a file has. */
struct stack_counts {
    size_t modules, locations, frames;
};

void stack_numbers_deinit(struct stack_numbers *stacks);
/* The capture's number for a stack. Under the drain lock. The file must be given the stack's
 * records before the one that uses the number. */
int64_t update_stack(struct update *update, uint32_t stack);
bool stacks_are_missing(const struct stack_numbers *stacks, struct stack_counts had);
/* Puts the records that follow `had`, until the buffer holds `bytes`. False if there is no memory.
 */
bool put_stacks(struct update *update, struct stack_counts *had, size_t bytes);
