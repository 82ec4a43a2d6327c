/* Reads a name, a file and a line out of a code object that the caller keeps alive. Any thread. */
#pragma once

#include "preload/stack/python/layout.h"

#include <limits.h>
#include <stddef.h>

/* For texts that are not ASCII. Any text that is longer is cut, between characters. */
struct code_scratch {
    char function[1024], file[PATH_MAX];
};

/* The address of a thread's own copy of the instructions. It makes system calls. */
uintptr_t code_copy(const struct python_layout *layout, const void *code, size_t index);

/* Returns a location of collector/frames/frames.h. `offset` is the instruction's, in bytes. */
uint32_t code_location(const struct python_layout *layout, const void *code, int64_t offset,
                       struct code_scratch *scratch);
