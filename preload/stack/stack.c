#include "preload/stack/stack.h"

#include "collector/base/heap.h"
#include "collector/frames.h"
#include "preload/process/process.h"
#include "preload/stack/native/native.h"

/* One frame of the stack that was interned last. */
struct link {
    uint32_t location, frame;
};

struct stack_walker {
    struct native_stack native;
    uint32_t *locations; /* of the stack being interned, innermost first */
    struct link *links;  /* outermost first */
    size_t link_count;
};

static size_t depth;
static bool wants_libunwind;
static _Atomic bool has_libunwind;

/* From a stack's fingerprint to its id. */
MEMO_DEFINE(stack_memo);

void stack_init(const struct settings *chosen)
{
    depth = chosen->depth;
    wants_libunwind = chosen->unwind == UNWIND_LIBUNWIND && depth;
    native_init();
}

void stack_init_late(void)
{
    if (!wants_libunwind)
        return;
    const char *failure = libunwind_load();
    if (failure)
        process_note(0, "Stacks were taken with UNWIND=fast: libunwind did not load (%s).",
                     failure);
    has_libunwind = !failure;
}

struct stack_walker *stack_walker_create(void)
{
    size_t limit = depth + 1;
    size_t bytes = sizeof(struct stack_walker) + limit * (sizeof(struct link) + sizeof(uint32_t));
    struct stack_walker *walker = heap_alloc(bytes);
    if (!walker || !native_stack_init(&walker->native, depth)) {
        heap_free(walker, bytes);
        return NULL;
    }
    walker->links = (struct link *)(walker + 1);
    walker->locations = (uint32_t *)(walker->links + limit);
    return walker;
}

void stack_walker_adopt(struct stack_walker *walker)
{
    native_stack_adopt(&walker->native);
}

/* Lists at most DEPTH locations, and a marker after them if there is more to the stack. */
static size_t list_locations(struct stack_walker *walker)
{
    const struct native_stack *native = &walker->native;
    size_t count = 0, index = native->count;
    size_t outside = native->count > native->window ? native->count - native->window : 0;
    for (; index > outside && count <= depth; index--)
        if (native->frames[index].location)
            walker->locations[count++] = native->frames[index].location;

    bool is_deeper = count > depth || index > 0 || native->end == END_OPEN;
    if (!is_deeper && native->end == END_ROOT)
        return count;
    struct capture_location marker = {.kind = is_deeper ? LOCATION_DEPTH : LOCATION_CUT};
    count -= count > depth;
    walker->locations[count] = frames_intern_location(&marker);
    return count + 1;
}

/* New stacks mostly share their outer frames with the one before. */
static uint32_t intern_locations(struct stack_walker *walker, size_t count)
{
    uint32_t frame = 0;
    for (size_t i = 0; i < count; i++) {
        struct link *link = &walker->links[i];
        uint32_t location = walker->locations[count - 1 - i];
        if (i >= walker->link_count || link->location != location) {
            walker->link_count = i;
            if (!location || !(frame = frames_intern((struct frame){frame, location})))
                return 0;
            *link = (struct link){location, frame};
            walker->link_count++;
        }
        frame = link->frame;
    }
    return frame;
}

static __attribute__((noinline)) uint32_t intern_stack(struct stack_walker *walker, uint64_t key)
{
    uint32_t stack = intern_locations(walker, list_locations(walker));
    if (stack)
        memo_put(&stack_memo, key, stack);
    return stack;
}

uint32_t stack_take(struct stack_walker *walker, struct stack_start start)
{
    if (!depth)
        return 0;
    struct native_stack *native = &walker->native;
    if (__builtin_expect(atomic_load_explicit(&has_libunwind, memory_order_acquire), 0))
        libunwind_walk(native, start);
    else
        fast_walk(native, start);

    uint64_t key = native->frames[native->count].key;
    uint32_t stack = memo_get(memo_view(&stack_memo), key);
    return __builtin_expect(stack != 0, 1) ? stack : intern_stack(walker, key);
}
