/* Finds the kernel's frame of a running signal handler. Any thread. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The signal mask that returning from the innermost handler will restore. False if no handler that
 * returns to `restorer` is near on the stack. A dead frame under an unwritten buffer can pass. */
bool signal_frame_mask(uintptr_t restorer, uint64_t *mask);
