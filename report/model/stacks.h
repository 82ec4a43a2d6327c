/* The stacks of a run. Modules, locations and frames are interned across its processes, so equal
 * stacks have one address and each location is named once. One thread.
 *
 * A stack is its leaf frame; NULL is the empty stack. symbols/symbols.h gives the names. */
#pragma once

#include "common/capture/format.h"
#include "report/base/table.h"

struct module {
    const char *path;
    const char *build_id; /* in hexadecimal; may be empty */
    bool is_program;
    struct object_file *file; /* opened by symbols/ when first needed */
    uint8_t role;             /* remembered by analysis/roles.c */
};

/* A line of source. One native location has several where calls were inlined. */
struct symbol {
    const char *function;            /* demangled; NULL if unknown */
    const char *file;                /* NULL if unknown */
    int line;                        /* 0 if unknown */
    uint8_t role;                    /* remembered by analysis/roles.c */
    const char *package;             /* likewise */
    const char *label, *exact_label; /* remembered by analysis/fold.c */
    struct location *location;
};

struct location {
    enum location_kind kind; /* native or Python */
    struct module *module;   /* NULL for Python, and for code in no module */
    uint64_t address;
    struct run *run;
    /* Innermost first, never empty once set. Read them through location_symbols. */
    struct {
        struct symbol *items;
        size_t count;
    } symbols;
    bool is_named_by_file; /* else by the run directory's names, or not at all */
    const char *json;      /* remembered by formats/json_rows.c */
};

enum stack_end {
    STACK_WHOLE,
    STACK_CUT,
    STACK_AT_DEPTH,
    STACK_SHORT,
    STACK_OVERFLOW,
    STACK_UNSAVED, /* not a stack: what the sites of a busy process lack of their totals */
    STACK_END_COUNT
};

struct frame {
    const struct frame *caller;
    struct location *location;
    uint32_t id; /* counted from 0 in the run, callers first */
    uint16_t depth;
    uint8_t end;     /* enum stack_end: why there are no more callers */
    bool has_python; /* this frame or a caller */
};

struct stacks {
    ARRAY(struct module *) modules;
    ARRAY(struct location *) locations;
    uint32_t frame_count;
    /* While the last capture loads, the callees of its own new frames need no look-up: they are
     * new too, and no later capture will seek them. */
    bool is_last_capture;
    uint32_t earlier_frame_count;
    struct table module_table, location_table, frame_table;
};

#define stack_for_each(frame, stack) \
    for (const struct frame *frame = (stack); frame; frame = frame->caller)

/* A build id as modules have it. Interned. */
const char *build_id_text(struct run *run, const void *bytes, size_t length);
/* The strings are the run's interned ones. */
struct module *intern_module(struct run *run, const char *path, const char *build_id,
                             bool is_program);
struct location *intern_native_location(struct run *run, struct module *module, uint64_t address);
struct location *intern_python_location(struct run *run, const char *function, const char *file,
                                        int line);
/* A location that is no code, and stands for frames that were not kept. */
struct location *intern_marker_location(struct run *run, enum stack_end end);
/* `end` counts only for a frame with no caller. */
const struct frame *intern_frame(struct run *run, const struct frame *caller,
                                 struct location *location, enum stack_end end);
void stacks_deinit(struct stacks *stacks);
