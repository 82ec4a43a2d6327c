/* Whose code a frame is: the user's, a library's, or plumbing that no reader wants to see.
 * One thread. */
#pragma once

#include "report/model/model.h"

enum role {
    ROLE_UNDECIDED,
    ROLE_PLUMBING, /* allocators, start-up, the CUDA runtime, C++'s library, the interpreter */
    ROLE_LIBRARY,
    ROLE_GENERATED,  /* a console script, or <string>: a stub, a dataclass, or `python -c` */
    ROLE_SOURCELESS, /* native code that may be the user's, but has no lines */
    ROLE_USER,
};

enum role module_role(struct module *module);
/* The most that any of its symbols can be; it needs no names. */
enum role location_role(const struct location *location);
/* It obeys --mine and --wrapper. */
enum role symbol_role(struct symbol *symbol);
bool module_is_interpreter(const struct module *module);
bool module_is_libc(const struct module *module);
/* libnccl for libnccl.so.2. Interned. */
const char *module_stem(struct run *run, const struct module *module);
/* The Python package that a path lies in, such as torch; NULL outside any. Interned. */
const char *path_package(struct run *run, const char *path);
const char *symbol_package(struct symbol *symbol);
bool location_is_import(const struct location *location);
/* The innermost frame in a module that is not plumbing or libc, or NULL. */
const struct frame *stack_asker(const struct frame *stack);
/* The Python package whose native code made the allocation, such as torch or numpy; or NULL. */
const char *stack_framework(const struct frame *stack);
