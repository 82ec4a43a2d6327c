/* File descriptors to which VMM memory was exported. Each keeps the memory alive until it is
 * closed, which we learn by looking. Any thread, between thread_enter and thread_leave. */
#pragma once

#include <stdint.h>

void descriptors_add(int descriptor, uint64_t handle);
/* Reports those that have been closed. */
void descriptors_check(void);
