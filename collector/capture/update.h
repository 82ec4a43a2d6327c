/* One update of the capture while it is being encoded. Under the drain lock. */
#pragma once

#include "collector/base/id_table.h"
#include "collector/base/vector.h"
#include "common/capture/format.h"

/* Gives ids of collector/frames/frames.h the capture's numbers, which a rewrite leaves as they are.
 */
struct numbering {
    struct id_table numbers;
    VECTOR(uint32_t) ids;
};

struct update {
    /* The capture starts afresh: put every record, not only those that changed. */
    bool is_whole;
    VECTOR(uint8_t) bytes;
    size_t chunk_start;
    size_t notes; /* that the capture has */
    struct numbering modules, locations, frames;
    VECTOR(uint32_t) unnumbered;
};

void update_deinit(struct update *update);
/* Empties the buffer. */
void update_begin(struct update *update, bool is_whole);
void update_begin_chunk(struct update *update);
void update_end_chunk(struct update *update, enum chunk_kind kind);

void update_put(struct update *update, enum record_type type, const void *record);
/* UPDATE_PUT(update, NOTE, note, .text = ...). Fields left out are 0, not unknown. */
#define UPDATE_PUT(update, NAME, name, ...) \
    update_put(update, RECORD_##NAME, &(struct capture_##name){__VA_ARGS__})

/* The capture's number for a stack. It puts the stack's records if they are new. */
int64_t update_stack(struct update *update, uint32_t stack);
/* Puts every stack numbered so far, at the start of a whole capture. */
void update_put_known_stacks(struct update *update);
