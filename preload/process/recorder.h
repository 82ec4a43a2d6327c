/* Decides when the capture is written, and warns if it cannot be. All writing is done as the
 * collector thread; these functions hand it over. Any program thread. */
#pragma once

#include "common/capture/format.h"
#include "common/text.h"

/* Starts afresh, as a forked child must. */
void recorder_init(const struct capture_process *process);
/* Prints the start-up messages and creates the capture. */
void recorder_begin(const struct text *messages);
/* For service_init. */
void recorder_tick(void);

/* Writes the last update, and for the root's exit or death prints the report. The first call wins.
 */
void recorder_finish(struct capture_end end);
/* Takes recorder_finish back, because the exec failed or the signal did not kill. */
void recorder_resume(void);

/* The record that opens this process's capture. */
const struct capture_process *recorder_process(void);
