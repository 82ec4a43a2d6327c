/* Whose code a frame is: the user's, a library's, or plumbing that no reader wants to see.
 * One thread. */
#pragma once

#include "report/model/model.h"

enum role {
    ROLE_UNDECIDED,
    ROLE_PLUMBING, /* allocators, start-up, the CUDA runtime, C++'s library, the interpreter */
    ROLE_LIBRARY,
    ROLE_USER,
};

/* The most that any of its symbols can be; it needs no names. */
enum role module_role(struct module *module);
enum role symbol_role(struct symbol *symbol);
bool module_is_interpreter(const struct module *module);
bool module_is_libc(const struct module *module);
/* libnccl for libnccl.so.2. Interned. */
const char *module_stem(struct run *run, const struct module *module);
/* The Python package that a path lies in, such as torch; NULL outside any. Interned. */
const char *path_package(struct run *run, const char *path);
