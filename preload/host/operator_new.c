/* Every operator is forwarded to the definition that it displaced, with the thread left outside the
 * profiler, because it may throw or run the program's new handler.
 *
 * The C++ runtime's operators call malloc and free, where they are counted. An allocator's own
 * operators do not, and are counted here. In a process that starts with neither, we withdraw ours,
 * so that a plugin loaded later binds exactly as it would without us. */
#include "preload/host/operator_new.h"

#include "preload/host/allocator.h"
#include "preload/loader/symbols.h"

/* Every operator takes up to three words, and ignores those that it has no use for. */
typedef void *new_function(size_t, uintptr_t, uintptr_t);
typedef void delete_function(void *, uintptr_t, uintptr_t);

// clang-format off
#define NEW_OPERATORS(X, form) \
    X(_Zn##form##m, false) \
    X(_Zn##form##mRKSt9nothrow_t, false) \
    X(_Zn##form##mSt11align_val_t, true) \
    X(_Zn##form##mSt11align_val_tRKSt9nothrow_t, true)
#define DELETE_OPERATORS(X, form) \
    X(_Zd##form##Pv, false) \
    X(_Zd##form##Pvm, false) \
    X(_Zd##form##PvRKSt9nothrow_t, false) \
    X(_Zd##form##PvSt11align_val_t, true) \
    X(_Zd##form##PvmSt11align_val_t, true) \
    X(_Zd##form##PvSt11align_val_tRKSt9nothrow_t, true)
#define OPERATORS(NEW, DELETE) \
    NEW_OPERATORS(NEW, w) NEW_OPERATORS(NEW, a) DELETE_OPERATORS(DELETE, l) DELETE_OPERATORS(DELETE, a)
// clang-format on

struct displaced {
    void *function;
    bool is_counted_here;
};

#define DECLARE(name, is_aligned) static struct displaced next##name;
OPERATORS(DECLARE, DECLARE)

static void find(const char *name, struct displaced *next)
{
    struct definition definition = symbol_next(name);
    if (!definition.address)
        symbol_withdraw(name);
    else
        next->is_counted_here = symbol_in(definition.module, "malloc");
    next->function = definition.address;
}

void operator_new_init(void)
{
#define FIND(name, is_aligned) find(#name, &next##name);
    OPERATORS(FIND, FIND)
}

/* Starts the profiler, which finds the displaced operators. False if there is none to call. */
static bool has_next(const struct displaced *next)
{
    struct thread *thread = next->function ? NULL : allocator_enter();
    if (thread)
        thread_leave(thread);
    return next->function;
}

static inline __attribute__((always_inline)) void *
forward_new(const struct displaced *next, bool is_aligned, size_t size, uintptr_t b, uintptr_t c)
{
    if (!has_next(next))
        return is_aligned ? memalign(b, size) : malloc(size);
    new_function *real = next->function;
    /* The runtime rounds an empty or aligned request up. Samples stay at the size they were drawn.
     */
    bool is_rounded = (is_aligned || !size) && sampler.mode == HOST_EXACT;
    if (!next->is_counted_here && !is_rounded)
        return real(size, b, c);

    new_call =
        (struct new_call){sampler.mode == HOST_EXACT, size, size + (is_aligned ? b : 1), NULL};
    void *block = real(size, b, c);
    bool is_counted = block == new_call.block;
    /* One operator may have called another. */
    new_call = (struct new_call){.block = next->is_counted_here ? block : NULL};
    if (!next->is_counted_here || is_counted || sampler_skips(size))
        return block;
    struct thread *thread = thread_enter();
    if (thread) {
        if (sampler_takes(size) && block)
            push_host_alloc(thread, block, size, STACK_START());
        thread_leave(thread);
    }
    return block;
}

static inline void forward_delete(const struct displaced *next, void *block, uintptr_t b,
                                  uintptr_t c)
{
    if (!has_next(next)) {
        free(block);
        return;
    }
    struct thread *thread =
        next->is_counted_here && block && sampler_may_know(block) ? thread_enter() : NULL;
    if (thread) {
        push_host(thread, HOST_FREE, block, 0, 0);
        thread_leave(thread);
    }
    ((delete_function *)next->function)(block, b, c);
}

#define NEW_HOOK(name, is_aligned)                               \
    EXPORT new_function name;                                    \
    void *name(size_t size, uintptr_t b, uintptr_t c)            \
    {                                                            \
        return forward_new(&next##name, is_aligned, size, b, c); \
    }
#define DELETE_HOOK(name, is_aligned)                \
    EXPORT delete_function name;                     \
    void name(void *block, uintptr_t b, uintptr_t c) \
    {                                                \
        forward_delete(&next##name, block, b, c);    \
    }
OPERATORS(NEW_HOOK, DELETE_HOOK)
