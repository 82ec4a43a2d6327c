/* The general unwinder. libunwind changes the process that loads it, so it is opened only when it
 * was chosen, and the few declarations needed are repeated here to keep it out of the build. */
#include "preload/loader/unload.h"
#include "preload/stack/arch/x86_64/native.h"

#include <dlfcn.h>
#include <errno.h>
#include <ucontext.h>

enum { UNW_REGISTER_SP = 7, UNW_REGISTER_PC = 16, UNW_CACHE_NONE = 0, UNW_CURSOR_WORDS = 127 };

struct unw_cursor {
    uintptr_t opaque[UNW_CURSOR_WORDS];
};

static struct {
    int (*getcontext)(ucontext_t *);
    int (*init_local)(struct unw_cursor *, ucontext_t *);
    int (*step)(struct unw_cursor *);
    int (*get_reg)(struct unw_cursor *, int, uintptr_t *);
} unw;

const char *libunwind_load(void)
{
    void *library = dlopen("libunwind.so.8", RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return dlerror();
    int (*set_caching_policy)(void *, int);
    void **address_space;
    if (!(unw.getcontext = dlsym(library, "_Ux86_64_getcontext")) ||
        !(unw.init_local = dlsym(library, "_ULx86_64_init_local")) ||
        !(unw.step = dlsym(library, "_ULx86_64_step")) ||
        !(unw.get_reg = dlsym(library, "_ULx86_64_get_reg")) ||
        !(set_caching_policy = dlsym(library, "_ULx86_64_set_caching_policy")) ||
        !(address_space = dlsym(library, "_ULx86_64_local_addr_space")))
        return dlerror();
    /* Its cache outlives dlclose, and the cache's lock can be left held in a forked child. */
    set_caching_policy(*address_space, UNW_CACHE_NONE);
    return NULL;
}

/* libunwind finds the registers; the rules only name the frames and say which are roots. */
static enum stack_end take_steps(struct native_stack *stack, struct unw_cursor *cursor,
                                 size_t *count)
{
    for (bool is_interrupted = false;;) {
        struct step *step = &stack->steps[(*count)++];
        unw.get_reg(cursor, UNW_REGISTER_SP, &step->sp);
        unw.get_reg(cursor, UNW_REGISTER_PC, &step->pc);
        step->pc += is_interrupted;
        step->rule =
            rule_find(&stack->modules, memo_view(&rule_memo), stack->modules.epoch, step->pc);
        if (is_interrupted && step->rule.kind == RULE_ROOT)
            rule_correct_interrupted(&stack->modules, step->pc, &step->rule);
        is_interrupted = step->rule.kind == RULE_SIGNAL;
        stack->is_interrupted |= is_interrupted;
        if (step->rule.kind == RULE_ROOT)
            return END_ROOT;
        if (*count == stack->window)
            return END_OPEN;
        int result = unw.step(cursor);
        if (result <= 0)
            return result == 0 && step->rule.kind == RULE_FROM_SP ? END_ROOT : END_CUT;
    }
}

void libunwind_walk(struct native_stack *stack, struct stack_start start)
{
    int saved_errno = errno;
    modules_set_epoch(&stack->modules, unload_epoch());
    stack->is_reusable = stack->is_interrupted = false;

    ucontext_t context;
    struct unw_cursor cursor;
    uintptr_t sp = 0;
    unw.getcontext(&context);
    if (unw.init_local(&cursor, &context) == 0)
        while (sp < start.sp && unw.step(&cursor) > 0)
            unw.get_reg(&cursor, UNW_REGISTER_SP, &sp);
    size_t count = 0;
    enum stack_end end = sp == start.sp ? take_steps(stack, &cursor, &count) : END_CUT;
    native_stack_replace(stack, count, end);
    errno = saved_errno;
}
