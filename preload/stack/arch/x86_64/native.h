/* A thread's native stack, as either unwinder leaves it. Each thread uses its own. */
#pragma once

#include "preload/arch/arch.h"
#include "preload/loader/unload.h"
#include "preload/stack/arch/x86_64/rule.h"

/* Walks look this many frames past DEPTH, since our own frames will be left out. */
enum { OWN_FRAME_ALLOWANCE = 16 };

/* A frame as a walk meets it: the registers at its call, and their meaning. */
struct step {
    uintptr_t sp, pc, bp;
    union rule rule;
};

/* A word of the stack that a walk depended on. */
struct load {
    const uintptr_t *address;
    uintptr_t value;
};

struct native_frame {
    uintptr_t sp, pc, bp;
    uint64_t key;           /* a fingerprint of the locations from the root to here */
    struct load *loads_end; /* the loads before this one lead from here to the root */
    uint32_t location;
    bool needs_bp;     /* the way from here to the root depends on bp */
    bool is_python;    /* the code is the interpreter's */
    bool under_python; /* this frame or a caller is the interpreter's */
};

enum stack_end {
    END_ROOT = 1,
    END_CUT,  /* the caller of the outermost frame could not be found */
    END_OPEN, /* the walk had seen enough */
};

struct native_stack {
    /* From 1, outermost first; frames[0] stands above them all. Only the innermost `window` are
     * known to be current. */
    struct native_frame *frames;
    size_t count, window;
    enum stack_end end;
    bool is_interrupted; /* it passes through a signal handler */

    /* The next walk may reuse the frames of this epoch whose loads still give the same values. */
    bool is_reusable;
    struct load *loads;
    /* The part of the thread's own stack that is known to be readable, and an address below which
     * it is known not to be. */
    uintptr_t low, high, floor;

    struct step *steps; /* the new frames of a walk, innermost first */
    struct module_cache modules;
};

/* Once, on the first thread. */
void native_init(python_test *test);
bool native_is_first_thread(void);
bool native_stack_init(struct native_stack *stack, size_t depth);
/* Learns where the calling thread's stack is. */
void native_stack_adopt(struct native_stack *stack);
/* Extends the readable part down to `sp`, if that is on the thread's own stack. */
void native_stack_reach(struct native_stack *stack, uintptr_t sp);

/* Whether a word lies in the readable part of the thread's own stack. */
static inline bool native_stack_holds(const struct native_stack *stack, uintptr_t address)
{
    return address >= stack->low && address <= stack->high - sizeof address;
}

void native_stack_prepare_slowly(struct native_stack *stack, uintptr_t sp, uint64_t epoch);

/* Before each use of the rules. Returns their epoch. */
static inline uint64_t native_stack_prepare(struct native_stack *stack, uintptr_t sp)
{
    uint64_t epoch = unload_epoch();
    if (__builtin_expect(
            epoch != stack->modules.epoch || epoch == UNLOAD_IN_PROGRESS || sp < stack->low, 0))
        native_stack_prepare_slowly(stack, sp, epoch);
    return epoch;
}

/* Steps to the caller if this is the usual kind of frame, and ends below `high`. */
static inline bool native_step(union rule rule, uintptr_t high, uintptr_t *sp, uintptr_t *pc,
                               uintptr_t *bp)
{
    const uintptr_t word = sizeof word;
    uintptr_t caller_sp = (rule.kind == RULE_FROM_BP ? *bp : *sp) + rule.words * word;
    uintptr_t bp_slot = caller_sp - rule.saved_bp * word;
    if (rule.kind > RULE_FROM_BP || caller_sp >= high || caller_sp <= *sp || bp_slot < *sp ||
        caller_sp % word)
        return false;
    uintptr_t saved_bp = *(const uintptr_t *)bp_slot;
    *bp = rule.saved_bp ? saved_bp : *bp;
    *sp = caller_sp;
    *pc = *(const uintptr_t *)(caller_sp - word);
    return true;
}

/* Reads a stack's innermost return addresses one by one, and leaves its frames as they were. */
struct native_peek {
    struct native_stack *stack;
    struct memo_view rules;
    uintptr_t sp, pc, bp, high;
};

static inline struct native_peek native_peek_begin(struct native_stack *stack,
                                                   struct stack_start start)
{
    native_stack_prepare(stack, start.sp);
    return (struct native_peek){stack,    memo_view(&rule_memo),
                                start.sp, ((const uintptr_t *)start.sp)[-1],
                                start.bp, native_stack_holds(stack, start.sp) ? stack->high : 0};
}

/* Moves `pc` on to the caller's, and gives the location that it left: 0 for our own code. Past an
 * unusual frame, `pc` is 0. */
static inline uint32_t native_peek_next(struct native_peek *peek)
{
    struct module_cache *modules = &peek->stack->modules;
    union rule rule = rule_find(modules, peek->rules, modules->epoch, peek->pc);
    if (!native_step(rule, peek->high, &peek->sp, &peek->pc, &peek->bp))
        peek->pc = 0;
    return rule.location;
}

/* The most steps that a walk takes, and the most frames that a stack holds. */
static inline size_t native_step_limit(const struct native_stack *stack)
{
    return stack->window + stack->window / 2;
}

static inline size_t native_frame_limit(const struct native_stack *stack)
{
    return 2 * stack->window;
}

/* Replaces the stack by `step_count` steps that end as given. */
void native_stack_replace(struct native_stack *stack, size_t step_count, enum stack_end end);

/* The fast unwinder. */
void fast_walk(struct native_stack *stack, struct stack_start start);

/* Returns NULL, or why libunwind cannot be used. Calls the loader. */
const char *libunwind_load(void);
void libunwind_walk(struct native_stack *stack, struct stack_start start);
