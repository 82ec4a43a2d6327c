/* Declares hooks. One row yields the export, the entry that look-ups return, and a line of the
 * table that they search. Any thread.
 *
 *   HOOK(base name, suffix of the export, first version of this ABI, (parameters), (arguments),
 *        what to do before the real call, what to do after it)
 *
 * The last two may use `call`, and run between thread_enter and thread_leave; the real call does
 * not, because the driver's own mallocs are the program's. Names are only ever pasted or quoted, so
 * the macros by which cuda.h renames them have no effect, and any header gives the same hooks. */
#pragma once

#include "preload/cuda/call.h"
#include "preload/loader/symbols.h"

#define NOTHING (void)0
#define UNPACK(...) __VA_ARGS__
#define AFTER_CALL(...) __VA_OPT__(, ) __VA_ARGS__
#define FIRST(first, ...) first
#define FIRST_OF(...) FIRST(__VA_ARGS__)
#define PROTOTYPE(...) FIRST_OF(__VA_OPT__((__VA_ARGS__), )(void), )

#define HOOK_BODY(run, parameters, arguments, before, after)       \
    static inline int run(struct call *call AFTER_CALL parameters) \
    {                                                              \
        int(*real) PROTOTYPE parameters = call->real;              \
        if (!call_begin(call))                                     \
            return real ? real arguments : call_missing(call);     \
        before;                                                    \
        call_pause(call);                                          \
        int result = real arguments;                               \
        if (call_resume(call, result)) {                           \
            after;                                                 \
        }                                                          \
        call_end(call);                                            \
        return result;                                             \
    }

#define HOOK_FUNCTION(function, hook, target, run, parameters, arguments) \
    static int function PROTOTYPE parameters                              \
    {                                                                     \
        struct call call = {&hook, target, .start = STACK_START()};       \
        return run(&call AFTER_CALL arguments);                           \
    }

#define HOOK_EXPORT(id, symbol, run, parameters, arguments, ...)                                 \
    static struct hook id;                                                                       \
    HOOK_FUNCTION(id##_export, id, hook_next(&id, __builtin_return_address(0)), run, parameters, \
                  arguments)                                                                     \
    extern EXPORT typeof(id##_export) id##_symbol __asm__(symbol)                                \
        __attribute__((alias(#id "_export")));                                                   \
    static struct hook id = {.name = symbol, .export = id##_export, __VA_ARGS__};                \
    __attribute__((used, section("cuda_hooks"))) static struct hook *id##_line = &id;

#define HOOK_ENTRIES(id, base_name, symbol, first, twin, run, parameters, arguments)         \
    static struct hook id;                                                                   \
    HOOK_FUNCTION(id##_direct, id, id.in_driver, run, parameters, arguments)                 \
    HOOK_EXPORT(id, symbol, run, parameters, arguments, .base = base_name, .version = first, \
                .is_per_thread = twin, .direct = id##_direct)

#define HOOK(base, suffix, version, parameters, arguments, before, after)                       \
    HOOK_BODY(run_##base##suffix, parameters, arguments, before, after)                         \
    HOOK_ENTRIES(hook_##base##suffix, #base, #base #suffix, version, false, run_##base##suffix, \
                 parameters, arguments)

/* Also declares the twin for which stream 0 is the thread's own. */
#define TWIN_HOOK(base, suffix, version, twin, twin_version, parameters, arguments, before, after) \
    HOOK_BODY(run_##base##suffix, parameters, arguments, before, after)                            \
    HOOK_ENTRIES(hook_##base##suffix, #base, #base #suffix, version, false, run_##base##suffix,    \
                 parameters, arguments)                                                            \
    HOOK_ENTRIES(hook_##base##suffix##twin, #base, #base #suffix #twin, twin_version, true,        \
                 run_##base##suffix, parameters, arguments)

#define RUNTIME_HOOK(name, parameters, arguments, before, after)                      \
    HOOK_BODY(run_##name, parameters, arguments, before, after)                       \
    HOOK_EXPORT(hook_##name, #name, run_##name, parameters, arguments, .base = #name, \
                .is_runtime = true)

#define RUNTIME_TWIN_HOOK(name, parameters, arguments, before, after)                 \
    RUNTIME_HOOK(name, parameters, arguments, before, after)                          \
    HOOK_EXPORT(hook_##name##_ptsz, #name "_ptsz", run_##name, parameters, arguments, \
                .base = #name, .is_runtime = true, .is_per_thread = true)
