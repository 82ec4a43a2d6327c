/* Tells the reader of the report what the figures miss. Between thread_enter and thread_leave. */
#pragma once

#include <stdint.h>

/* A note is kept once. The format is text_format's. `unmeasured_kinds` has the bit 1 << kind for
 * each kind whose figures miss something. */
void process_note(uint32_t unmeasured_kinds, const char *format, ...);
