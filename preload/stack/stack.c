#include "preload/stack/stack.h"

#include "collector/base/heap.h"
#include "collector/base/lock.h"
#include "collector/frames/frames.h"
#include "preload/stack/earned.h"
#include "preload/stack/walker.h"

static note_function *add_note;
static size_t depth;
static uint32_t overflow_stack;
static bool wants_libunwind;
_Atomic bool stack_uses_libunwind;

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
    frames_intern(0, &(uint32_t){frames_marker(LOCATION_OVERFLOW)}, 1, &overflow_stack);
    stack_budget_init(chosen);
}

void stack_init_late(void)
{
    if (!wants_libunwind)
        return;
    const char *failure = libunwind_load();
    if (failure)
        add_note(0, "Stacks were taken with UNWIND=fast: libunwind did not load (%q).", failure);
    stack_uses_libunwind = !failure;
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

void stack_walker_unmapping(struct stack_walker *walker)
{
    walker->readable = (struct readable_frames){0};
}

uint32_t walk_store(struct stack_walker *walker, struct walked walked, enum account account)
{
    uint32_t known = frames_count();
    uint32_t stack =
        chain_intern(&walker->chain, &walker->native, walked.thread_state, walked.python_key);
    stack_budget_charge(account, stack > known);
    if (stack)
        memo_put(&stack_memo, walked.key, stack);
    return stack;
}

uint32_t stack_overflow(void)
{
    static _Atomic uint32_t noted_generation;
    if (noted_generation != fork_generation) {
        noted_generation = fork_generation;
        add_note(0, "There were too many different stacks to keep, so later ones share the site "
                    "[overflow]. A lower GPUMEMTRACE_DEPTH makes fewer.");
    }
    return overflow_stack;
}

static inline __attribute__((always_inline)) uint32_t take_whole(struct stack_walker *walker,
                                                                 struct stack_start start,
                                                                 enum account account)
{
    struct walked walked = walk_begin(walker, start);
    uint32_t stack = memo_get(memo_view(&stack_memo), walked.key);
    if (__builtin_expect(!stack, 0) && (account == ACCOUNT_HOST || stack_budget_allows(account, 0)))
        stack = walk_store(walker, walked, account);
    walk_end(walker);
    return stack ?: stack_overflow();
}

uint32_t stack_take(struct stack_walker *walker, struct stack_start start)
{
    return depth ? take_whole(walker, start, ACCOUNT_GPU) : 0;
}

uint32_t stack_take_host(struct stack_walker *walker, struct stack_start start, const void *block,
                         size_t bytes)
{
    if (!depth)
        return 0;
    if (!atomic_load_explicit(&host_stacks_are_spent, memory_order_relaxed))
        return take_whole(walker, start, ACCOUNT_HOST);
    return earned_stack_take(walker, start, block, bytes);
}

const void *stack_python_begin(struct stack_walker *walker)
{
    return interpreter_is_loaded() ? python_reader_begin(&walker->reader, 0) : NULL;
}

void stack_python_end(struct stack_walker *walker)
{
    walk_end(walker);
}
