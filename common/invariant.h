/* Checks that only a debug build makes: `make BUILD=build/debug`, and the unit tests. Any thread.
 */
#pragma once

#include "common/system.h"

#ifdef GPUMEMTRACE_DEBUG
#define CHECKS_INVARIANTS 1
#else
#define CHECKS_INVARIANTS 0
#endif

/* States what our own code guarantees. Never use it on what a program or a file can get wrong. */
#define INVARIANT(condition) \
    (CHECKS_INVARIANTS && !(condition) ? invariant_fail(__FILE__, __LINE__, #condition) : (void)0)

__attribute__((noreturn)) void invariant_fail(const char *file, int line, const char *condition);
