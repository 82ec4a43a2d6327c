/* The mapping calls, for those who make them through syscall(), as Open MPI's memory patcher does
 * once it has overwritten mmap. Any thread. */
#pragma once

#include "preload/stack/stack.h"

#include <sys/types.h>

/* Who made a call, and by which way it goes on. */
struct mapping_caller {
    const void *code;
    struct stack_start start;
    bool is_raw; /* through syscall() */
};

#define MAPPING_CALLER(is_raw) \
    ((struct mapping_caller){__builtin_return_address(0), STACK_START(), is_raw})

void *traced_mmap(struct mapping_caller caller, void *hint, size_t length, int protection,
                  int flags, int file, off_t offset);
int traced_munmap(struct mapping_caller caller, void *start, size_t length);
void *traced_mremap(struct mapping_caller caller, void *old, size_t old_length, size_t length,
                    int flags, void *target);
int traced_mprotect(struct mapping_caller caller, void *start, size_t length, int protection);
void *traced_shmat(struct mapping_caller caller, int id, const void *hint, int flags);
int traced_shmdt(struct mapping_caller caller, const void *start);
