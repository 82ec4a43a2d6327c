/* The fast unwinder. It walks from the leaf until it meets the thread's previous stack, and then
 * only repeats the loads that led from there to the root. These do not depend on each other, so
 * each costs about a cycle, where a step costs about twenty. */
#include "collector/base/pages.h"
#include "preload/stack/arch/x86_64/native.h"

#include <ucontext.h>

#define likely(condition) __builtin_expect(!!(condition), 1)

enum { WORD = sizeof(uintptr_t) };
/* Off the thread's own stack, a larger frame is more likely a stray frame pointer. */
enum { MAX_FOREIGN_FRAME_BYTES = 8 << 20 };

struct walk {
    struct native_stack *stack;
    uintptr_t probed_page;
    bool is_reusable, is_interrupted;
};

/* Fibers and alternate stacks may be unmapped at any time, so nothing about them is kept. */
static bool load_word(struct walk *walk, uintptr_t address, uintptr_t *value)
{
    if (address % WORD)
        return false;
    if (!native_stack_holds(walk->stack, address)) {
        walk->is_reusable = false;
        if (!address ||
            (page_of(address) != walk->probed_page && !range_is_readable(address, WORD)))
            return false;
        walk->probed_page = page_of(address);
    }
    *value = *(const uintptr_t *)address;
    return true;
}

static bool leave_signal_frame(struct walk *walk, const struct step *step, struct step *caller)
{
    uintptr_t registers = step->sp + offsetof(ucontext_t, uc_mcontext.gregs);
    walk->is_reusable = false;
    walk->is_interrupted = true;
    if (!load_word(walk, registers + REG_RSP * WORD, &caller->sp) ||
        !load_word(walk, registers + REG_RBP * WORD, &caller->bp) ||
        !load_word(walk, registers + REG_RIP * WORD, &caller->pc))
        return false;
    caller->pc++;
    return true;
}

/* Finds the caller's registers by any rule, on any stack. */
static bool leave_frame(struct walk *walk, const struct step *step, struct step *caller)
{
    uintptr_t bytes = (uintptr_t)step->rule.words * WORD;
    uintptr_t bp_slot = 0;
    switch (step->rule.kind) {
    case RULE_FROM_SP:
    case RULE_FROM_BP:
        caller->sp = (step->rule.kind == RULE_FROM_SP ? step->sp : step->bp) + bytes;
        if (step->rule.saved_bp)
            bp_slot = caller->sp - (uintptr_t)step->rule.saved_bp * WORD;
        break;
    case RULE_REALIGNED:
        if (!load_word(walk, step->bp - bytes, &caller->sp))
            return false;
        bp_slot = step->bp;
        break;
    case RULE_SIGNAL:
        return leave_signal_frame(walk, step, caller);
    default:
        return false;
    }
    bool stays = native_stack_holds(walk->stack, step->sp)
                     ? caller->sp <= walk->stack->high
                     : caller->sp - step->sp <= MAX_FOREIGN_FRAME_BYTES;
    caller->bp = step->bp;
    return stays && caller->sp > step->sp && load_word(walk, caller->sp - WORD, &caller->pc) &&
           (!bp_slot || load_word(walk, bp_slot, &caller->bp));
}

/* Adds the loads that led from a step to its caller, other than that of the return address.
 * Returns whether the way from the step to the root depends on its frame pointer. */
static inline bool add_bp_loads(const struct step *step, const struct native_frame *caller,
                                struct load **end)
{
    uintptr_t bp_slot = caller->sp - (uintptr_t)step->rule.saved_bp * WORD;
    bool is_realigned = step->rule.kind == RULE_REALIGNED;
    if (is_realigned) {
        uintptr_t slot = step->bp - (uintptr_t)step->rule.words * WORD;
        *(*end)++ = (struct load){(const uintptr_t *)slot, caller->sp};
        bp_slot = step->bp;
    }
    bool saves_bp = is_realigned || step->rule.saved_bp;
    if (caller->needs_bp && saves_bp)
        *(*end)++ = (struct load){(const uintptr_t *)bp_slot, caller->bp};
    return is_realigned || step->rule.kind == RULE_FROM_BP || (caller->needs_bp && !saves_bp);
}

/* Puts the steps, which are innermost first, on top of the first `kept` frames, at least one. */
static inline void push_steps(struct native_stack *stack, size_t kept, size_t step_count)
{
    struct native_frame *caller = &stack->frames[kept];
    const struct step *steps = stack->steps;
    struct load *load = caller->loads_end;
    uint64_t key = caller->key;
    bool needs_bp = caller->needs_bp, under_python = caller->under_python;
    stack->count = kept + step_count;
    for (const struct step *step = steps + step_count; step-- > steps; caller++) {
        *load++ = (struct load){(const uintptr_t *)(caller->sp - WORD), caller->pc};
        /* Where no caller needs it, bp is an ordinary register and changes all the time. */
        if (needs_bp || step->rule.kind != RULE_FROM_SP)
            needs_bp = add_bp_loads(step, caller, &load);
        under_python |= step->rule.is_python;
        key = memo_mix(key, step->rule.location);
        caller[1] = (struct native_frame){step->sp,    step->pc,
                                          step->bp,    key,
                                          load,        step->rule.location,
                                          needs_bp,    step->rule.is_python,
                                          under_python};
    }
}

void native_stack_replace(struct native_stack *stack, size_t step_count, enum stack_end end)
{
    uint64_t key = stack->frames[0].key = memo_mix(0x5851f42d4c957f2d, end);
    stack->end = end;
    stack->count = 0;
    if (!step_count)
        return;
    /* No load leads on from the outermost frame. */
    const struct step *step = &stack->steps[step_count - 1];
    stack->frames[1] = (struct native_frame){.sp = step->sp,
                                             .pc = step->pc,
                                             .key = memo_mix(key, step->rule.location),
                                             .loads_end = stack->loads,
                                             .location = step->rule.location,
                                             .is_python = step->rule.is_python,
                                             .under_python = step->rule.is_python};
    push_steps(stack, 1, step_count - 1);
}

/* Returns the innermost of the loads from `first` up to `end` that now gives another value. */
static inline const struct load *find_change(const struct load *first, const struct load *end)
{
#define CHANGE(index) (*end[index].address ^ end[index].value)
    while (end - first >= 4 && !(CHANGE(-1) | CHANGE(-2) | CHANGE(-3) | CHANGE(-4)))
        end -= 4;
    for (; end > first; end--)
        if (CHANGE(-1))
            return end - 1;
#undef CHANGE
    return NULL;
}

/* The walk has reached the old frame `*old` in `step_count` steps. If the old stack is no good from
 * there on, `*old` moves to the innermost old frame that is still worth meeting. */
static inline bool can_reuse(const struct native_stack *stack, const struct native_frame **old,
                             size_t step_count)
{
    const struct native_frame *frame = *old;
    size_t count = frame - stack->frames + step_count;
    const struct load *first = stack->loads;
    bool fits = stack->end != END_OPEN;
    if (!likely(count < stack->window)) {
        fits = count <= native_frame_limit(stack) && step_count < stack->window;
        if (fits)
            first = stack->frames[count + 1 - stack->window].loads_end;
    }
    if (!likely(fits)) {
        *old = stack->frames;
        return false;
    }
    const struct load *change = find_change(first, frame->loads_end);
    if (!change)
        return true;
    while (frame->loads_end > change)
        frame--;
    *old = frame;
    return false;
}

static inline bool meets(const struct native_frame *old, uintptr_t sp, uintptr_t pc, uintptr_t bp)
{
    return old->sp == sp && old->pc == pc && (!old->needs_bp || old->bp == bp);
}

/* Returns 0 to go on from `caller`, or how the stack ends. */
static __attribute__((noinline)) enum stack_end step_slowly(struct walk *walk, struct step *step,
                                                            struct step *caller)
{
    if (step->rule.kind == RULE_ROOT && step > walk->stack->steps &&
        step[-1].rule.kind == RULE_SIGNAL)
        rule_correct_interrupted(&walk->stack->modules, step->pc, &step->rule);
    if (step->rule.kind == RULE_ROOT)
        return END_ROOT;
    if (step->rule.kind == RULE_UNKNOWN)
        return END_CUT;
    bool has_left = leave_frame(walk, step, caller);
    if (has_left && caller->pc)
        return 0;
    /* This end depends on values that no load records. */
    walk->is_reusable = false;
    return has_left && step->rule.kind == RULE_FROM_SP ? END_ROOT : END_CUT;
}

static __attribute__((noinline)) void finish_anew(struct walk *walk, size_t step_count,
                                                  enum stack_end end)
{
    struct native_stack *stack = walk->stack;
    const struct step *last = &stack->steps[step_count - 1];
    /* Only a signal can stop code where no call returns. Anything else is not a frame. */
    if (last->rule.kind == RULE_NO_CALL && step_count > 1 && last[-1].rule.kind != RULE_SIGNAL)
        step_count--;
    stack->is_reusable = walk->is_reusable;
    stack->is_interrupted = walk->is_interrupted;
    native_stack_replace(stack, step_count, end);
}

static __attribute__((noinline)) void walk_from(struct native_stack *stack, uintptr_t sp,
                                                uintptr_t pc, uintptr_t bp, uint64_t epoch,
                                                const struct native_frame *old)
{
    struct walk walk = {stack, page_of(sp - WORD), .is_reusable = true};
    struct memo_view rules = memo_view(&rule_memo);
    struct step *step = stack->steps, *limit = step + native_step_limit(stack);
    uintptr_t high = stack->high;
    if (!likely(native_stack_holds(stack, sp))) {
        walk.is_reusable = false;
        old = stack->frames;
        high = 0;
    }
    for (;;) {
        union rule rule = rule_find(&stack->modules, rules, epoch, pc);
        *step++ = (struct step){sp, pc, bp, rule};
        if (!likely(step < limit))
            return finish_anew(&walk, step - stack->steps, END_OPEN);

        if (!likely(native_step(rule, high, &sp, &pc, &bp))) {
            struct step caller;
            enum stack_end end = step_slowly(&walk, step - 1, &caller);
            if (end)
                return finish_anew(&walk, step - stack->steps, end);
            sp = caller.sp, pc = caller.pc, bp = caller.bp;
            high = native_stack_holds(stack, sp) ? stack->high : 0;
            if (!walk.is_reusable)
                old = stack->frames;
        }

        while (old->sp < sp)
            old--;
        if (meets(old, sp, pc, bp) && old != stack->frames &&
            can_reuse(stack, &old, step - stack->steps))
            return push_steps(stack, old - stack->frames, step - stack->steps);
    }
}

void fast_walk(struct native_stack *stack, struct stack_start start)
{
    uintptr_t pc = *(const uintptr_t *)(start.sp - WORD);
    uint64_t epoch = native_stack_prepare(stack, start.sp);
    const struct native_frame *old = &stack->frames[stack->is_reusable ? stack->count : 0];
    if (!meets(old, start.sp, pc, start.bp) || !can_reuse(stack, &old, 0))
        walk_from(stack, start.sp, pc, start.bp, epoch, old);
}
