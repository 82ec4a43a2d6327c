/* Starts the process's collector, and has it keep its capture up to date. One thread at a time,
 * with signals blocked. Errors are negative errno values. */
#pragma once

#include "common/capture/format.h"
#include "common/settings.h"

/* Starts afresh, as a forked child must. `on_backlog` is inlet_init's. */
void collector_start(const struct settings *settings, void (*on_backlog)(void));
/* The next update creates a capture, STEM.N.gmt, and leaves any earlier one behind. Both arguments
 * must stay valid. */
void collector_begin_capture(const struct capture_process *process, const char *stem);
/* Drains the rings and writes what changed. Unless `always`, it skips a write that would tell
 * nothing but the time and is not due as a heartbeat, and it may leave detail for later. After an
 * error the next call tries again. */
int collector_update_capture(struct capture_end end, bool always);
/* Keeps a descriptor by which to go on once the capture's path may no longer be opened. Only on a
 * thread whose descriptors the program cannot see. */
void collector_hold_capture(void);

/* Around a fork, on any thread: what the process holds, or NULL. The parent then drops it, and the
 * child inherits it, before or after its collector starts. */
struct estate *collector_make_estate(void);
void collector_drop_estate(struct estate *estate);
void collector_inherit(const struct estate *estate);
