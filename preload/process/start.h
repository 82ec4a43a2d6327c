/* Starts the profiler in a new image or a forked child, and holds what that settles. */
#pragma once

#include "common/run.h"
#include "preload/thread.h"

/* Fixed once the process has started. */
extern struct run run;

/* Starts it unless that is done. False if the library stays out of this process, and in a vfork
 * child, which must leave its parent's memory alone. Any thread, with its hooks passing. */
bool process_start(void);
/* Lets the first thread that gets a ring say what start-up found. */
void process_adopt(void);
/* Like process_start, from any state of the calling thread. */
bool process_is_ours(void);
bool process_is_root(void);
/* The environment that the process was started with. */
char *const *process_first_environment(void);
