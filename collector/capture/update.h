/* Chunks for the capture while they are being encoded, and what may go into them. The writer's
 * thread; under the drain lock, but for update_put and the chunks' bounds. */
#pragma once

#include "collector/base/vector.h"
#include "collector/capture/allowance.h"

enum extent {
    EXTENT_ROUTINE, /* what changed, with as much of the detail as the allowance pays for */
    EXTENT_FULL,    /* all that changed */
    EXTENT_LAST,    /* that, and what earlier updates passed over */
    EXTENT_WHOLE,   /* everything, for another file; so nothing counts as written afterwards */
};

struct update {
    enum extent extent;
    VECTOR(uint8_t) bytes;
    size_t chunk_start;
    bool is_too_large; /* a chunk is past the limit */
    struct stack_numbers *stacks;

    struct allowance allowance;
    int payer;            /* of the records that are put next */
    unsigned waiting;     /* bit 1 << detail: some of it was left for a later update */
    size_t lasting_bytes; /* that no later record will replace */
};

/* Empties the buffer. */
void update_begin(struct update *update, enum extent extent);
/* This and update_put give false if there is no memory, which cannot be in a drain. */
bool update_begin_chunk(struct update *update);
void update_end_chunk(struct update *update, enum chunk_kind kind);

bool update_put(struct update *update, enum record_type type, const void *record);
/* UPDATE_PUT(update, NOTE, note, .text = ...). Fields left out are 0, not unknown. */
#define UPDATE_PUT(update, NAME, name, ...) \
    update_put(update, RECORD_##NAME, &(struct capture_##name){__VA_ARGS__})

/* The bytes that a detail may still take. Makes it the payer. */
int64_t update_credit(struct update *update, enum capture_detail detail);

/* Lets the changed items of a list that only grows take turns at a detail's credit. With a zeroed
 * one, every item is new. */
struct turns {
    size_t known, first, next;
};

/* `i` is each place in a list of `count` items: the known ones in turn, then the new ones. */
#define turns_for_each(i, turns, count)                                                           \
    for (size_t step_ = 0, i;                                                                     \
         i = step_ < (turns)->known ? ((turns)->first + step_) % (turns)->known : step_,          \
                step_ < (count) || ((turns)->known = (count), (turns)->first = (turns)->next, 0); \
         step_++)

/* Whether to put item `i` now. If so, it no longer counts as changed. */
bool update_takes(struct update *update, enum capture_detail detail, struct turns *turns, size_t i,
                  bool *is_changed);
/* The same for an item that never waits. */
bool update_takes_at_once(struct update *update, bool *is_changed);
