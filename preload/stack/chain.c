#include "preload/stack/chain.h"

#include "collector/base/heap.h"
#include "collector/frames/frames.h"

/* From a fingerprint of all that lies outside the innermost Python frame's calls to its id. Most
 * new stacks differ from an earlier one only in those calls. */
MEMO_DEFINE(outer_memo);

/* Each of the three arrays has one more place than DEPTH, for the marker. */
static size_t array_bytes(size_t depth)
{
    return 3 * (depth + 1) * sizeof(uint32_t);
}

bool chain_init(struct chain *chain, size_t depth)
{
    chain->depth = depth;
    if (!(chain->locations = heap_alloc(array_bytes(depth))))
        return false;
    chain->last_locations = chain->locations + depth + 1;
    chain->last_frames = chain->last_locations + depth + 1;
    return true;
}

void chain_deinit(struct chain *chain)
{
    heap_free(chain->locations, array_bytes(chain->depth));
}

static size_t add_python_frames(struct chain *chain, size_t count, struct python_cursor *python,
                                const struct native_frame *loop)
{
    while (count <= chain->depth && python_cursor_next(python, loop, &chain->locations[count]))
        count++;
    return count;
}

/* The interpreter takes several native frames for each of Python's, and would crowd out the outer
 * ones, which are the user's. So Python's come first, for up to three quarters of DEPTH. */
static size_t native_budget(size_t depth, struct python_cursor python)
{
    return depth - python_cursor_count(python, depth * 3 / 4);
}

static bool exceeds(size_t depth, const struct native_stack *native, struct python_cursor python)
{
    if (native->end == END_OPEN || native->count > native->window)
        return true;
    size_t count = python_cursor_count(python, depth + 1);
    for (size_t index = 1; index <= native->count; index++)
        count += native->frames[index].location != 0;
    return count > depth;
}

/* Lists at most DEPTH locations, of which `budget` may be native. */
static size_t list_frames(struct chain *chain, const struct native_stack *native,
                          struct python_cursor python, size_t budget, bool is_deeper)
{
    size_t count = 0, index = native->count;
    size_t outside = native->count > native->window ? native->count - native->window : 0;
    bool has_python = false;
    for (; index > outside; index--) {
        const struct native_frame *frame = &native->frames[index];
        size_t before = count;
        if (index > 1)
            count = add_python_frames(chain, count, &python, frame);
        has_python |= count > before;
        /* With the interpreter's own frames, every such stack would be cut at another place, and
         * so share no interned frame with any other. */
        if (!frame->location || (is_deeper && has_python && frame->is_python))
            continue;
        if (!budget || count > chain->depth)
            break;
        chain->locations[count++] = frame->location;
        budget--;
    }
    count = add_python_frames(chain, count, &python, NULL);
    return count - (count > chain->depth);
}

/* Lists a whole stack, and a marker after it if there is more than that. */
static size_t list_locations(struct chain *chain, const struct native_stack *native,
                             struct python_cursor python)
{
    bool is_deeper = exceeds(chain->depth, native, python);
    size_t count =
        list_frames(chain, native, python, native_budget(chain->depth, python), is_deeper);
    if (is_deeper || native->end == END_CUT)
        chain->locations[count++] = frames_marker(is_deeper ? LOCATION_DEPTH : LOCATION_CUT);
    return count;
}

/* Interns the first `count` listed locations as callees of `base`. */
static uint32_t intern_listed(struct chain *chain, uint32_t base, size_t count)
{
    size_t shared = 0, last_count = base == chain->last_base ? chain->last_count : 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t location = chain->locations[count - 1 - i];
        shared += shared == i && i < last_count && chain->last_locations[i] == location;
        chain->last_locations[i] = location;
    }
    uint32_t *frames = chain->last_frames;
    chain->last_base = base;
    chain->last_count =
        shared + frames_intern(shared ? frames[shared - 1] : base, chain->last_locations + shared,
                               count - shared, frames + shared);
    return chain->last_count < count ? 0 : count ? frames[count - 1] : base;
}

/* Lists the locations of the frames that `loop` has called, up to DEPTH. */
static size_t list_callees(struct chain *chain, const struct native_stack *native, size_t loop)
{
    size_t count = 0;
    for (size_t index = native->count; index > loop && count < chain->depth; index--)
        if (native->frames[index].location)
            chain->locations[count++] = native->frames[index].location;
    return count;
}

uint32_t chain_intern(struct chain *chain, const struct native_stack *native,
                      const void *thread_state, uint64_t python_key)
{
    struct python_cursor python = python_cursor_make(thread_state, native, &chain->scratch);
    size_t loop = python_cursor_loop(&python),
           callees = loop ? list_callees(chain, native, loop) : 0;
    if (!callees)
        return intern_listed(chain, 0, list_locations(chain, native, python));

    /* The number of callees decides where the window and DEPTH cut the outer part. */
    uint64_t key =
        memo_mix(native->frames[loop].key + python_key, (native->count - loop) << 32 | callees);
    uint32_t outer = memo_get(memo_view(&outer_memo), key);
    if (outer)
        return intern_listed(chain, outer, callees);

    uint32_t outermost_callee = chain->locations[callees - 1];
    size_t count = list_locations(chain, native, python);
    uint32_t stack = intern_listed(chain, 0, count);
    if (stack && count > callees && chain->locations[callees - 1] == outermost_callee)
        memo_put(&outer_memo, key, chain->last_frames[count - 1 - callees]);
    return stack;
}

uint32_t chain_intern_short(struct chain *chain, const struct native_stack *native,
                            const void *thread_state, size_t native_frames, size_t python_frames)
{
    struct python_cursor python =
        python_cursor_make(python_frames ? thread_state : NULL, native, &chain->scratch);
    python.frames_left = python_frames;
    size_t count = list_frames(chain, native, python, native_frames, false);
    chain->locations[count++] = frames_marker(LOCATION_SHORT);
    return intern_listed(chain, 0, count);
}
