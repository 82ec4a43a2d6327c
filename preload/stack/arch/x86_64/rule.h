/* What one return address means: its location, and how to step from its frame to the caller's.
 * Any thread. */
#pragma once

#include "collector/frames/memo.h"
#include "preload/stack/modules/eh_frame.h"

/* The frame address is the caller's stack pointer. The return address lies just below it. */
enum rule_kind {
    RULE_FROM_SP = 1, /* the frame address is `words` above the stack pointer */
    RULE_FROM_BP,     /* it is `words` above the frame pointer */
    RULE_REALIGNED,   /* it is stored `words` below the frame pointer, which points to the last */
    RULE_SIGNAL,      /* the stack pointer points to the interrupted context */
    RULE_ROOT,        /* there is no caller */
    RULE_UNKNOWN,     /* the caller cannot be found */
    RULE_NO_CALL,     /* no table covers this address and no call returns to it */
};

enum { RULE_WORD_BITS = 22, RULE_SAVED_BP_BITS = 6 };

union rule {
    struct {
        uint32_t words : RULE_WORD_BITS;
        uint32_t saved_bp : RULE_SAVED_BP_BITS; /* words below the frame address; 0: not saved */
        uint32_t is_python : 1;                 /* the code is the interpreter's */
        uint32_t kind : 3;
        uint32_t location; /* 0 for our own code */
    };
    uint64_t bits;
};

extern struct memo rule_memo;

static inline uint64_t rule_key(uintptr_t pc, uint64_t epoch)
{
    return (pc + epoch * 0xd6e8feb86659fd93) * 0x9e3779b97f4a7c15;
}

/* Reads the tables, and remembers the answer for the cache's epoch. */
union rule rule_resolve(struct module_cache *cache, uintptr_t pc);

/* `pc` is a return address, or an interrupted instruction's address plus 1. */
static inline union rule rule_find(struct module_cache *cache, struct memo_view view,
                                   uint64_t epoch, uintptr_t pc)
{
    union rule rule = {.bits = memo_get(view, rule_key(pc, epoch))};
    return __builtin_expect(rule.bits != 0, 1) ? rule : rule_resolve(cache, pc);
}

/* One byte into a function's last instruction may be the next function's start, which as a return
 * address is a fiber's root. Corrects a RULE_ROOT that was found for an interrupted instruction. */
void rule_correct_interrupted(struct module_cache *cache, uintptr_t pc, union rule *rule);

/* The two ways to a rule's kind, words and saved_bp. `module` may be NULL. */
union rule rule_from_entry(const struct unwind_entry *entry, uintptr_t address,
                           struct bookmark *bookmark);
union rule rule_without_entry(const struct module *module, uintptr_t pc);
