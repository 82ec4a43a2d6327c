#include "preload/stack/chain.h"

#include "collector/base/heap.h"
#include "collector/frames.h"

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

/* Lists at most DEPTH locations, and a marker after them if there is more to the stack. */
static size_t list_locations(struct chain *chain, const struct native_stack *native,
                             const void *thread_state)
{
    struct python_cursor python = python_cursor_make(thread_state, native, &chain->scratch);
    size_t count = 0, index = native->count, budget = native_budget(chain->depth, python);
    size_t outside = native->count > native->window ? native->count - native->window : 0;
    bool is_deeper = exceeds(chain->depth, native, python), has_python = false;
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
    count -= count > chain->depth;
    if (is_deeper || native->end == END_CUT)
        chain->locations[count++] = frames_intern_location(
            &(struct capture_location){.kind = is_deeper ? LOCATION_DEPTH : LOCATION_CUT});
    return count;
}

uint32_t chain_intern(struct chain *chain, const struct native_stack *native,
                      const void *thread_state)
{
    size_t count = list_locations(chain, native, thread_state), shared = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t location = chain->locations[count - 1 - i];
        shared += shared == i && i < chain->last_count && chain->last_locations[i] == location;
        chain->last_locations[i] = location;
    }
    uint32_t *frames = chain->last_frames;
    chain->last_count =
        shared + frames_intern(shared ? frames[shared - 1] : 0, chain->last_locations + shared,
                               count - shared, frames + shared);
    return count && chain->last_count == count ? frames[count - 1] : 0;
}
