/* The calling thread's Python frames, innermost first. They cannot change while the thread is in a
 * hook. Between python_reader_begin and python_reader_end. */
#pragma once

#include "preload/stack/memo.h"
#include "preload/stack/native/native.h"
#include "preload/stack/python/code.h"
#include "preload/stack/python/interpreter.h"

static inline const void *python_innermost_frame(const void *thread_state)
{
    const struct python_layout *layout = &interpreter.layout;
    if (layout->thread_frame)
        return PYTHON_MEMBER(void *, thread_state, layout->thread_frame);
    const void *cframe = PYTHON_MEMBER(void *, thread_state, layout->thread_cframe);
    return cframe ? PYTHON_MEMBER(void *, cframe, layout->cframe_frame) : NULL;
}

static inline const void *python_frame_code(const void *frame)
{
    return (const void *)(PYTHON_MEMBER(uintptr_t, frame, interpreter.layout.frame_code) &
                          ~(uintptr_t)REFERENCE_TAGS);
}

/* An offset or, from 3.11, the low half of a pointer into the code object. */
static inline uint32_t python_frame_position(const void *frame)
{
    return PYTHON_MEMBER(uint32_t, frame, interpreter.layout.frame_position);
}

/* A fingerprint of a frame's code object and instruction. It reads neither. */
static inline uint64_t python_frame_key(const void *frame)
{
    const void *code = python_frame_code(frame);
    uint64_t deaths = atomic_load_explicit(code_death_counter(code), memory_order_relaxed);
    return (uintptr_t)code + (deaths << 32 | python_frame_position(frame)) * 0xd6e8feb86659fd93;
}

/* Folds the innermost `limit` frames into a key. */
static inline uint64_t python_mix_frames(uint64_t key, const void *frame, size_t limit)
{
    size_t is_entry = interpreter.layout.frame_is_entry;
    size_t previous = interpreter.layout.frame_previous;
    for (; frame && limit; limit--, frame = PYTHON_MEMBER(void *, frame, previous))
        key = memo_mix(key, python_frame_key(frame) +
                                (is_entry ? PYTHON_MEMBER(uint8_t, frame, is_entry) : 0));
    return key;
}

/* Hands out the frames in step with a walk over the native ones. */
struct python_cursor {
    const struct native_stack *native;
    const void *frame;
    size_t frames_left;
    /* An address in the native frame of the evaluation loop that runs `frame`; 0 if unknown. */
    uintptr_t anchor;
    const struct native_frame *last_loop;
    struct code_scratch *scratch;
};

/* `thread_state` may be NULL. It gives no more frames than the native stack's window. */
struct python_cursor python_cursor_make(const void *thread_state, const struct native_stack *native,
                                        struct code_scratch *scratch);
/* Gives the location of the next frame that `loop` runs, or false if that runs no more. `loop` must
 * have a caller. With NULL it gives every frame that is left. */
bool python_cursor_next(struct python_cursor *cursor, const struct native_frame *loop,
                        uint32_t *location);
