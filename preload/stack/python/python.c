#include "preload/stack/python/python.h"

#include "collector/base/pages.h"

/* From a frame's key to its location. */
MEMO_DEFINE(python_location_memo);
/* From a frame's key to the copy of the instructions that it runs. */
MEMO_DEFINE(python_copy_memo);

static const struct python_layout *const layout = &interpreter.layout;

static const void *previous_frame(const void *frame)
{
    return PYTHON_MEMBER(void *, frame, layout->frame_previous);
}

static bool is_shim(const void *frame)
{
    return python_has_shims(layout) &&
           PYTHON_MEMBER(char, frame, layout->frame_owner) >= OWNER_SHIM;
}

static uintptr_t next_shim(const void *frame)
{
    while (frame && !is_shim(frame))
        frame = previous_frame(frame);
    return (uintptr_t)frame;
}

/* In 3.10 and 3.11, each run has a C frame. Coroutine libraries rewrite the chain of these. */
static uintptr_t previous_cframe(const struct python_cursor *cursor)
{
    uintptr_t member = cursor->anchor + layout->cframe_previous;
    if (!native_stack_holds(cursor->native, member) && !range_is_readable(member, sizeof member))
        return 0;
    return *(const uintptr_t *)member;
}

/* Returns `function(layout, ...)`, compiled for each layout with its offsets as constants. */
#define RETURN_BY_LAYOUT(function, ...)                                                         \
    _Pragma("GCC unroll 16") for (size_t i = 0; i < PYTHON_LAYOUTS;                             \
                                  i++) if (i ==                                                 \
                                           interpreter.row) return function(&python_layouts[i], \
                                                                            __VA_ARGS__);       \
    return 0

static inline __attribute__((always_inline)) uint64_t
key_of_frames(const struct python_layout *known, const void *thread_state, size_t most)
{
    uint64_t key = 0;
    for (const void *frame = python_innermost_frame(known, thread_state); frame && most; most--) {
        uint64_t is_entry =
            known->frame_is_entry ? PYTHON_MEMBER(uint8_t, frame, known->frame_is_entry) : 0;
        key = memo_mix(key, python_frame_key(known, frame) + is_entry);
        frame = PYTHON_MEMBER(void *, frame, known->frame_previous);
    }
    return key;
}

uint64_t python_key(const void *thread_state, size_t most)
{
    RETURN_BY_LAYOUT(key_of_frames, thread_state, most);
}

static inline __attribute__((always_inline)) uint64_t key_of_line(const struct python_layout *known,
                                                                  const void *thread_state,
                                                                  struct readable_frames *readable)
{
    const void *frame = python_innermost_frame(known, thread_state);
    const void **slot = &readable->frames[(uintptr_t)frame * 0x9e3779b97f4a7c15 >> 58];
    if (!frame || (*slot != frame &&
                   !range_is_readable((uintptr_t)frame, known->frame_position + sizeof frame)))
        return 0;
    *slot = frame;
    return python_frame_key(known, frame);
}

uint64_t python_line_key(const void *thread_state, struct readable_frames *readable)
{
    RETURN_BY_LAYOUT(key_of_line, thread_state, readable);
}

struct python_cursor python_cursor_make(const void *thread_state, const struct native_stack *native,
                                        struct code_scratch *scratch)
{
    struct python_cursor cursor = {.native = native,
                                   .frames_left = python_frame_limit(layout, native->window),
                                   .scratch = scratch};
    if (!thread_state)
        return cursor;
    cursor.frame = python_innermost_frame(layout, thread_state);
    if (python_has_shims(layout))
        cursor.anchor = next_shim(cursor.frame);
    else if (layout->thread_cframe)
        cursor.anchor = PYTHON_MEMBER(uintptr_t, thread_state, layout->thread_cframe);
    return cursor;
}

static void advance(struct python_cursor *cursor)
{
    const void *frame = cursor->frame;
    cursor->frame = --cursor->frames_left ? previous_frame(frame) : NULL;
    if (is_shim(frame))
        cursor->anchor = next_shim(cursor->frame);
    else if (layout->minor == 10 ||
             (layout->minor == 11 && PYTHON_MEMBER(bool, frame, layout->frame_is_entry)))
        cursor->anchor = previous_cframe(cursor);
}

static bool is_run_by(const struct python_cursor *cursor, const struct native_frame *loop)
{
    if (layout->minor > 9)
        return cursor->anchor >= loop->sp && cursor->anchor < loop[-1].sp;
    return loop != cursor->last_loop && (code_range_has_call(interpreter.loop, loop->pc) ||
                                         code_range_has_call(interpreter.cold_loop, loop->pc));
}

static uintptr_t first_instruction(const void *frame)
{
    const void *code = python_frame_code(layout, frame);
    int index = layout->frame_copy ? PYTHON_MEMBER(int, frame, layout->frame_copy) : 0;
    if (!index)
        return (uintptr_t)code + layout->code_instructions;
    uint64_t key = memo_mix(0, python_frame_key(layout, frame));
    uintptr_t copy = memo_get(memo_view(&python_copy_memo), key);
    if (copy)
        return copy;
    interpreter_count_deaths(code);
    copy = code_copy(layout, code, index);
    memo_put(&python_copy_memo, key, copy);
    return copy;
}

static int64_t instruction_offset(const void *frame)
{
    uint32_t position = python_frame_position(layout, frame);
    if (layout->code_instructions)
        position -= first_instruction(frame);
    return (int64_t)(int32_t)position * (layout->minor == 10 ? 2 : 1);
}

/* Tracebacks leave out the same frames: those that have not reached their own code yet. */
static bool is_hidden(const void *frame)
{
    if (!layout->frame_owner)
        return false;
    if (is_shim(frame))
        return true;
    return PYTHON_MEMBER(char, frame, layout->frame_owner) != OWNER_GENERATOR &&
           instruction_offset(frame) < 2 * PYTHON_MEMBER(int, python_frame_code(layout, frame),
                                                         layout->code_first_traceable);
}

static uint32_t location_of(const void *frame, struct code_scratch *scratch)
{
    uint64_t key = memo_mix(0, python_frame_key(layout, frame));
    uint32_t location = memo_get(memo_view(&python_location_memo), key);
    if (location)
        return location;
    const void *code = python_frame_code(layout, frame);
    interpreter_count_deaths(code);
    if ((location = code_location(layout, code, instruction_offset(frame), scratch)))
        memo_put(&python_location_memo, key, location);
    return location;
}

size_t python_cursor_count(struct python_cursor cursor, size_t most)
{
    size_t count = 0;
    for (; cursor.frame && cursor.frames_left && count < most; cursor.frames_left--) {
        count += !is_hidden(cursor.frame);
        cursor.frame = previous_frame(cursor.frame);
    }
    return count;
}

size_t python_cursor_loop(const struct python_cursor *cursor)
{
    const struct native_stack *native = cursor->native;
    size_t index = cursor->frame ? native->count : 0;
    for (; index > 1 && native->count - index < native->window; index--)
        if (is_run_by(cursor, &native->frames[index]))
            return index;
    return 0;
}

bool python_cursor_next(struct python_cursor *cursor, const struct native_frame *loop,
                        uint32_t *location)
{
    while (cursor->frame && (!loop || is_run_by(cursor, loop))) {
        const void *frame = cursor->frame;
        cursor->last_loop = loop;
        advance(cursor);
        if (!is_hidden(frame)) {
            *location = location_of(frame, cursor->scratch);
            return true;
        }
    }
    return false;
}
