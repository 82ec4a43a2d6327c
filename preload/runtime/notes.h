/* Tells the reader of the report what the figures do not. Any thread. */
#pragma once

#include <stdint.h>

/* A note is kept once. The format is text_format's. `unmeasured_kinds` has the bit 1 << kind for
 * each kind whose figures miss something. Between thread_enter and thread_leave. */
void process_note(uint32_t unmeasured_kinds, const char *format, ...);
/* Tells the report a Jupyter cell's number. Call it outside the profiler. */
void process_number_cell(uint32_t hash, uint64_t number);
