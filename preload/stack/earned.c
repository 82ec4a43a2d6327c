/* There are four lengths of stack. The first two are found by a glance, without a walk:
 *
 *   leaf    the caller of malloc
 *   brief   with it the Python line, or else two more callers
 *   inner   the innermost 8 native frames and 4 of Python's
 *   whole */
#include "preload/stack/earned.h"

#include "collector/frames/frames.h"
#include "preload/stack/walker.h"

enum { BRIEF_FRAMES = 3, INNER_NATIVE_FRAMES = 8, INNER_PYTHON_FRAMES = 4 };

/* From the fingerprint of a part to its stack. */
MEMO_DEFINE(short_memo);
/* A bit for each place: a walk from it has found a stored stack. Until then, only its samples are
 * walked. */
static _Atomic uint64_t paying_places[512];

struct block {
    const void *address;
    size_t bytes;
    unsigned weight; /* 0 unless it is a sample */
};

/* The innermost frames of a stack. */
struct part {
    uint64_t key;
    size_t native_frames, python_frames;
};

struct glance {
    struct part leaf, brief;
    /* The brief stack and one more caller. */
    uint64_t place;
};

static inline void extend(struct part *part, uint32_t location)
{
    part->key = memo_mix(part->key, location);
    part->native_frames += location != 0;
}

static inline struct glance take_glance(struct stack_walker *walker, struct stack_start start)
{
    struct native_peek peek = native_peek_begin(&walker->native, start);
    struct glance glance = {0};
    uintptr_t caller;
    do {
        caller = peek.pc;
        extend(&glance.leaf, native_peek_next(&peek));
    } while (!glance.leaf.native_frames && peek.pc);

    const void *thread_state =
        interpreter_is_loaded() ? python_reader_begin(&walker->reader, caller) : NULL;
    uint64_t line = thread_state ? python_line_key(thread_state, &walker->readable) : 0;
    python_reader_end(&walker->reader);

    glance.brief = glance.leaf;
    if (line) {
        glance.brief.key = memo_mix(glance.leaf.key, line);
        glance.brief.python_frames = 1;
    }
    while (!line && peek.pc && glance.brief.native_frames < BRIEF_FRAMES)
        extend(&glance.brief, native_peek_next(&peek));
    glance.place = memo_mix(glance.brief.key, peek.pc);
    return glance;
}

static struct part inner_part(const struct native_stack *native, const void *thread_state)
{
    struct part part = {0};
    if (thread_state) {
        part.python_frames = python_frame_limit(&interpreter.layout, INNER_PYTHON_FRAMES);
        part.key = python_key(thread_state, part.python_frames);
    }
    for (size_t i = native->count; i && part.native_frames < INNER_NATIVE_FRAMES; i--)
        extend(&part, native->frames[i].location);
    return part;
}

static inline uint32_t find(struct part part)
{
    return memo_get(memo_view(&short_memo), part.key);
}

static inline bool has_earned(struct part part, enum account account)
{
    uint64_t bytes = holdings_bytes(KEY_COARSE, part.key);
    return bytes && stack_budget_allows(account, bytes);
}

static uint32_t store(struct stack_walker *walker, const void *thread_state, struct part part,
                      enum account account)
{
    uint32_t known = frames_count();
    uint32_t stack = chain_intern_short(&walker->chain, &walker->native, thread_state,
                                        part.native_frames, part.python_frames);
    stack_budget_charge(account, stack > known);
    /* In a signal handler, the walk leaves out the Python line that the glance saw. */
    if (stack && (thread_state || !part.python_frames))
        memo_put(&short_memo, part.key, stack);
    return stack;
}

static __attribute__((noinline)) uint32_t walk_and_store(struct stack_walker *walker,
                                                         struct stack_start start, struct part part,
                                                         enum account account)
{
    uint32_t stack = store(walker, walk_begin(walker, start).thread_state, part, account);
    walk_end(walker);
    return stack;
}

/* For a walked stack that is not stored. */
static uint32_t earn(struct stack_walker *walker, struct walked walked, struct block block)
{
    if (stack_budget_allows(ACCOUNT_LARGE, block.bytes))
        return walk_store(walker, walked, ACCOUNT_LARGE);
    if (stack_budget_allows(ACCOUNT_HELD, holdings_bytes(KEY_FINE, walked.key)))
        return walk_store(walker, walked, ACCOUNT_HELD);
    struct part inner = inner_part(&walker->native, walked.thread_state);
    uint32_t stack = find(inner);
    if (!stack && has_earned(inner, ACCOUNT_HELD))
        stack = store(walker, walked.thread_state, inner, ACCOUNT_HELD);
    if (block.weight)
        holdings_add(block.address, block.weight, walked.key, inner.key);
    return stack;
}

/* The whole stack or its inner part; 0 if neither is earned. */
static __attribute__((noinline)) uint32_t take_long(struct stack_walker *walker,
                                                    struct stack_start start, struct block block)
{
    struct walked walked = walk_begin(walker, start);
    uint32_t stack = memo_get(memo_view(&stack_memo), walked.key) ?: earn(walker, walked, block);
    walk_end(walker);
    return stack;
}

/* The blocks whose holdings decide whether this one is walked. The stack pointer tells most callers
 * of one place apart, which saves walks. But it also scatters a leak from fibers or from below an
 * alloca, so it is left out once the brief stack holds much. */
static inline uint64_t peers_key(struct glance glance, uintptr_t stack_depth_bytes)
{
    bool holds_much = holdings_bytes(KEY_COARSE, glance.brief.key) >= 2 * WALKED_BYTES;
    return holds_much ? glance.place : memo_mix(glance.place, stack_depth_bytes);
}

uint32_t earned_stack_take(struct stack_walker *walker, struct stack_start start,
                           const void *address, size_t bytes)
{
    if (!stack_budget_has_room_for_host())
        return stack_overflow();
    struct glance glance = take_glance(walker, start);
    struct block block = {address, bytes, holdings_pick(&walker->clock, bytes)};
    _Atomic uint64_t *paying = &paying_places[glance.place >> 55];
    uint64_t bit = (uint64_t)1 << (glance.place >> 49) % 64;
    uint32_t stack = 0;
    if (bytes >= LARGE_BLOCK_BYTES) {
        stack = take_long(walker, start, block);
    } else if (block.weight || *paying & bit) {
        uint64_t peers = peers_key(glance, walker->native.high - start.sp);
        if (holdings_bytes(KEY_FINE, peers) >= WALKED_BYTES) {
            if ((stack = take_long(walker, start, block)) && !(*paying & bit))
                *paying |= bit;
        } else if (block.weight) {
            holdings_add(address, block.weight, peers, glance.brief.key);
        }
    }

    if (stack || (stack = find(glance.brief)))
        return stack;
    if (block.weight && has_earned(glance.brief, ACCOUNT_BRIEF))
        return walk_and_store(walker, start, glance.brief, ACCOUNT_BRIEF);
    if (!(stack = find(glance.leaf)) && stack_budget_allows(ACCOUNT_LEAF, 0))
        stack = walk_and_store(walker, start, glance.leaf, ACCOUNT_LEAF);
    return stack ?: stack_overflow();
}
