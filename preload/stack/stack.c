#include "preload/stack/stack.h"

#include "collector/base/heap.h"
#include "preload/stack/chain.h"
#include "preload/stack/python/reader.h"

struct stack_walker {
    struct python_reader reader;
    struct native_stack native;
    struct chain chain;
};

static note_function *add_note;
static size_t depth;
static bool wants_libunwind;
static _Atomic bool has_libunwind;

/* From the fingerprint of a native and a Python stack to the id of the two together. */
MEMO_DEFINE(stack_memo);

static bool notice_module(const struct module *module, uint64_t epoch)
{
    return interpreter_notice(module, epoch, add_note);
}

void stack_init(const struct settings *chosen, note_function *note)
{
    depth = chosen->depth;
    wants_libunwind = chosen->unwind == UNWIND_LIBUNWIND && depth;
    add_note = note;
    native_init(notice_module);
}

void stack_init_late(void)
{
    if (!wants_libunwind)
        return;
    const char *failure = libunwind_load();
    if (failure)
        add_note(0, "Stacks were taken with UNWIND=fast: libunwind did not load (%q).", failure);
    has_libunwind = !failure;
}

struct stack_walker *stack_walker_create(void)
{
    struct stack_walker *walker = heap_alloc(sizeof *walker);
    if (!walker)
        return NULL;
    if (!chain_init(&walker->chain, depth) || !native_stack_init(&walker->native, depth)) {
        chain_deinit(&walker->chain);
        heap_free(walker, sizeof *walker);
        return NULL;
    }
    python_reader_init(&walker->reader);
    return walker;
}

void stack_walker_adopt(struct stack_walker *walker)
{
    native_stack_adopt(&walker->native);
    walker->reader.is_first_thread = native_is_first_thread();
}

static __attribute__((noinline)) uint32_t intern_stack(struct stack_walker *walker, uint64_t key,
                                                       const void *thread_state,
                                                       uint64_t python_part)
{
    uint32_t stack = chain_intern(&walker->chain, &walker->native, thread_state, python_part);
    if (stack)
        memo_put(&stack_memo, key, stack);
    return stack;
}

static inline __attribute__((always_inline)) uint32_t find_stack(struct stack_walker *walker,
                                                                 uint64_t native_part,
                                                                 const void *thread_state)
{
    uint64_t python_part = thread_state ? python_key(thread_state, walker->native.window) : 0;
    uint64_t key = native_part + python_part;
    uint32_t stack = memo_get(memo_view(&stack_memo), key);
    return __builtin_expect(stack != 0, 1) ? stack
                                           : intern_stack(walker, key, thread_state, python_part);
}

static __attribute__((noinline)) uint32_t find_stack_with_python(struct stack_walker *walker,
                                                                 uint64_t key)
{
    uint32_t stack = find_stack(walker, key, python_reader_begin(&walker->reader, &walker->native));
    python_reader_end(&walker->reader);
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

    const struct native_frame *leaf = &native->frames[native->count];
    bool is_whole = native->end == END_ROOT && native->count <= native->window;
    bool may_have_python = leaf->under_python || (!is_whole && interpreter_is_loaded());
    /* A signal can stop the interpreter with its frames half made. */
    if (may_have_python && !native->is_interrupted)
        return find_stack_with_python(walker, leaf->key);
    return find_stack(walker, leaf->key, NULL);
}
