/* The calling thread's Python frames, innermost first. They cannot change while the thread is in a
 * hook. Between python_reader_begin and python_reader_end. */
#pragma once

#include "collector/frames/memo.h"
#include "preload/stack/arch/native.h"
#include "preload/stack/python/code.h"
#include "preload/stack/python/interpreter.h"

/* The functions here take the layout as an argument so that a caller can make it a constant. */
static inline const void *python_innermost_frame(const struct python_layout *layout,
                                                 const void *thread_state)
{
    if (layout->thread_frame)
        return PYTHON_MEMBER(void *, thread_state, layout->thread_frame);
    const void *cframe = PYTHON_MEMBER(void *, thread_state, layout->thread_cframe);
    return cframe ? PYTHON_MEMBER(void *, cframe, layout->cframe_frame) : NULL;
}

/* From 3.12, each run of the evaluation loop puts a frame of its own under those that it runs. */
static inline bool python_has_shims(const struct python_layout *layout)
{
    return layout->minor >= 12;
}

/* How many of the interpreter's frames a stack can depend on. */
static inline size_t python_frame_limit(const struct python_layout *layout, size_t window)
{
    return python_has_shims(layout) ? 2 * window : window;
}

static inline const void *python_frame_code(const struct python_layout *layout, const void *frame)
{
    uintptr_t tags = layout->minor >= 14 ? REFERENCE_TAGS : 0;
    return (const void *)(PYTHON_MEMBER(uintptr_t, frame, layout->frame_code) & ~tags);
}

/* An offset or, from 3.11, the low half of a pointer into the instructions. */
static inline uint32_t python_frame_position(const struct python_layout *layout, const void *frame)
{
    return PYTHON_MEMBER(uint32_t, frame, layout->frame_position);
}

/* A fingerprint of a frame's code object and instruction. It reads neither. */
static inline uint64_t python_frame_key(const struct python_layout *layout, const void *frame)
{
    const void *code = python_frame_code(layout, frame);
    uint64_t deaths = atomic_load_explicit(code_death_counter(code), memory_order_relaxed);
    /* Two threads' copies of the instructions may lie 4 GiB apart. */
    uint64_t high_half =
        layout->frame_copy ? PYTHON_MEMBER(uint32_t, frame, layout->frame_position + 4) : 0;
    return (uintptr_t)code + (high_half << 48) +
           (deaths << 32 | python_frame_position(layout, frame)) * 0xd6e8feb86659fd93;
}

/* A fingerprint of up to `most` of the innermost frames; 0 if there are none. */
uint64_t python_key(const void *thread_state, size_t most);

/* The frames that one thread has found readable since it last unmapped anything. Zero is empty. */
struct readable_frames {
    const void *frames[64];
};

/* python_key of one frame, for a caller that may be in a signal handler: a signal can stop the
 * interpreter while it still points to a frame that is gone. */
uint64_t python_line_key(const void *thread_state, struct readable_frames *readable);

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

/* `thread_state` may be NULL.  */
struct python_cursor python_cursor_make(const void *thread_state, const struct native_stack *native,
                                        struct code_scratch *scratch);
/* How many locations are left, up to `most`. */
size_t python_cursor_count(struct python_cursor cursor, size_t most);
/* The index of the native frame that runs the next frame, if the window has it; else 0. */
size_t python_cursor_loop(const struct python_cursor *cursor);
/* Gives the location of the next frame that `loop` runs, or false if that runs no more. `loop` must
 * have a caller. With NULL it gives every frame that is left. */
bool python_cursor_next(struct python_cursor *cursor, const struct native_frame *loop,
                        uint32_t *location);
