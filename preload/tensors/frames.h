/* The interpreter's frames and their variables. A thread may read its own between
 * python_reader_begin and python_reader_end, and any thread's while it holds the GIL. */
#pragma once

#include "preload/python/api.h"
#include "preload/stack/python/python.h"

#define threads_for_each(thread_state)                                              \
    for (void *thread_state =                                                       \
             python.PyInterpreterState_ThreadHead(python.PyInterpreterState_Get()); \
         thread_state; thread_state = python.PyThreadState_Next(thread_state))

/* The frame itself, or the first above it that is not the interpreter's own. */
static inline const void *frame_or_caller(const void *frame)
{
    const struct python_layout *layout = &interpreter.layout;
    while (frame && python_has_shims(layout) &&
           PYTHON_MEMBER(char, frame, layout->frame_owner) >= OWNER_SHIM)
        frame = PYTHON_MEMBER(void *, frame, layout->frame_previous);
    return frame;
}

static inline const void *frame_innermost(const void *thread_state)
{
    return frame_or_caller(python_innermost_frame(&interpreter.layout, thread_state));
}

#define frames_for_each(frame, thread_state)                       \
    for (const void *frame = frame_innermost(thread_state); frame; \
         frame = frame_or_caller(PYTHON_MEMBER(void *, frame, interpreter.layout.frame_previous)))

static inline object *frame_code(const void *frame)
{
    return (object *)python_frame_code(&interpreter.layout, frame);
}

/* Borrowed, and NULL if unbound. f_locals would keep a reference to every variable. */
static inline object *frame_variable(const void *frame, size_t index)
{
    uintptr_t word = ((const uintptr_t *)frame)[interpreter.layout.frame_locals + index];
    return (object *)(word & ~(uintptr_t)REFERENCE_TAGS);
}

/* Its first argument, or NULL. */
static inline object *frame_self(const void *frame)
{
    return PYTHON_MEMBER(int, frame_code(frame), interpreter.layout.code_arguments)
               ? frame_variable(frame, 0)
               : NULL;
}

static inline const void *frame_of_object(const object *frame)
{
    return interpreter.layout.minor < 11 ? frame : PYTHON_MEMBER(void *, frame, FRAME_OBJECT_FRAME);
}
