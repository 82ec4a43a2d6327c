/* The process's CPython, found when a stack first passes through it, and the conditions under which
 * a thread may read its own Python frames without the GIL. Any thread. */
#pragma once

#include "preload/stack/modules/modules.h"
#include "preload/stack/python/layout.h"

typedef void note_function(uint32_t kinds, const char *format, ...);

#include <stdatomic.h>

struct code_range {
    uintptr_t start, end;
};

static inline bool code_range_has_call(struct code_range range, uintptr_t return_address)
{
    return return_address > range.start && return_address <= range.end;
}

struct interpreter {
    struct python_layout layout;
    uint8_t row; /* of python_layouts */
    void *(*this_thread_state)(void);
    int (*is_finalizing)(void);
    /* 3.9 only: the evaluation loop, and the part of it that the compiler set aside as cold. */
    struct code_range loop, cold_loop;
    /* The loader's code, if this_thread_state may call it; else empty. */
    struct code_range loader;
};

/* Valid once a module has been called Python's. */
extern struct interpreter interpreter;

/* Looks at a module that a stack passes through. True if it is the interpreter that we can read. */
bool interpreter_notice(const struct module *module, uint64_t epoch, note_function *add_note);
/* For a thread that is not known to be running inside it. */
bool interpreter_is_loaded(void);

/* A code object's address is reused after its death. Together with this count it names one object.
 */
enum { DEATH_COUNTER_BITS = 11 };
extern _Atomic uint32_t code_deaths[1 << DEATH_COUNTER_BITS];

static inline _Atomic uint32_t *code_death_counter(const void *code)
{
    return &code_deaths[(uintptr_t)code * 0x9e3779b97f4a7c15 >> (64 - DEATH_COUNTER_BITS)];
}

/* Call it with a live code object before remembering anything about one. */
void interpreter_count_deaths(const void *code);
