/* Takes the calling thread's stack, with whichever unwinder was chosen. Any thread, between
 * thread_enter and thread_leave. Leaves errno alone. */
#pragma once

#include "common/settings.h"
#include "preload/arch/arch.h"

/* One thread's memory of its last stack. It passes to another thread when its own has ended. */
struct stack_walker;

/* Once, before any stack is taken, possibly inside the process's first malloc. `note`
 * is told why stacks lack something. */
void stack_init(const struct settings *settings,
                void (*note)(uint32_t kinds, const char *format, ...));
/* Once, from our constructor, where the loader may be called. */
void stack_init_late(void);
/* NULL when there is no memory. A forked child makes new ones. */
struct stack_walker *stack_walker_create(void);
/* The walker now belongs to the calling thread. */
void stack_walker_adopt(struct stack_walker *walker);
/* Its thread is about to unmap memory. */
void stack_walker_unmapping(struct stack_walker *walker);

/* Returns a frame of collector/frames/frames.h, or 0 for no stack. It is cut to DEPTH, has Python
 * frames in their places, and holds none of our own. */
uint32_t stack_take(struct stack_walker *walker, struct stack_start start);
/* The same for a host block or mapping, which gets a short stack if budget.h says so. Tell
 * holdings_remove of its release. */
uint32_t stack_take_host(struct stack_walker *walker, struct stack_start start, const void *block,
                         size_t bytes);

/* The calling thread's Python state, or NULL. Its frames can be read until the second call. */
const void *stack_python_begin(struct stack_walker *walker);
void stack_python_end(struct stack_walker *walker);
