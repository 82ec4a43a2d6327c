/* The profiler's life in this process, and what hooks may ask of it. Any program thread, once
 * thread_enter has succeeded on it. Nothing here changes errno. */
#pragma once

#include "common/settings.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct collector;

/* Fixed before the first thread_enter returns. */
extern struct settings settings;

/* Applies every event published so far, then calls `ask` under the drain lock and inside
 * heap_guard, with signals blocked. False if tracking has failed. */
bool process_query(void (*ask)(struct collector *, void *), void *argument);
/* Returns once the capture holds every event published so far. */
void process_flush(void);
/* Adds a note to the report, once. The format is text_format's. `unmeasured_kinds` has the bit
 * 1 << kind for each kind whose figures miss something. Between thread_enter and thread_leave. */
void process_note(uint32_t unmeasured_kinds, const char *format, ...);
/* Writes to the stderr that the process started with. */
void process_print(const char *bytes, size_t length);
/* True once the capture is finished, for an exit, an exec or a fatal signal. */
bool process_is_finished(void);
