#include "preload/stack/arch/x86_64/rule.h"

#include "collector/frames/frames.h"
#include "preload/arch/x86_64/instructions.h"
#include "preload/loader/symbols.h"
#include "preload/loader/unload.h"

MEMO_DEFINE(rule_memo);

static union rule find_step(const struct module *module, uintptr_t pc, bool is_interrupted,
                            struct bookmark *bookmark)
{
    if (!module)
        return rule_without_entry(NULL, pc);
    struct unwind_entry entry;
    enum entry_search search = eh_frame_find(module, pc - 1, &entry);
    if (search == ENTRY_DAMAGED)
        return (union rule){.kind = RULE_UNKNOWN};
    if (search == ENTRY_FOUND && (pc < entry.end || follows_call(pc)))
        return rule_from_entry(&entry, pc - 1, bookmark);

    /* makecontext has a fiber return to the first instruction of a function. */
    struct unwind_entry next;
    if (!is_interrupted && eh_frame_find(module, pc, &next) == ENTRY_FOUND && next.start == pc &&
        !follows_call(pc))
        return (union rule){.kind = RULE_ROOT};
    return search == ENTRY_FOUND ? rule_from_entry(&entry, pc - 1, bookmark)
                                 : rule_without_entry(module, pc);
}

union rule rule_resolve(struct module_cache *cache, uintptr_t pc)
{
    const struct module *module = modules_find(cache, pc - 1);
    union rule rule = find_step(module, pc, false, &cache->bookmark);
    rule.is_python = module && module->is_python;
    if (!module || module->map != symbol_own_module()) {
        struct capture_location location = {.kind = LOCATION_NATIVE,
                                            .module = module ? module->id : 0,
                                            .address = pc - 1 - (module ? module->bias : 0)};
        /* What is not code can be any number at all, and must not fill the tables. */
        if (!module && rule.kind == RULE_NO_CALL)
            return rule;
        if ((module && !module->id) || !(rule.location = frames_intern_location(&location)))
            return (union rule){.kind = RULE_UNKNOWN};
    }
    if (cache->epoch != UNLOAD_IN_PROGRESS)
        memo_put(&rule_memo, rule_key(pc, cache->epoch), rule.bits);
    return rule;
}

void rule_correct_interrupted(struct module_cache *cache, uintptr_t pc, union rule *rule)
{
    union rule found = find_step(modules_find(cache, pc - 1), pc, true, &cache->bookmark);
    found.is_python = rule->is_python;
    found.location = rule->location;
    *rule = found;
}
