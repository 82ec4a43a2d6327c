/* The collector thread. It drains the rings, and does all of our writing.
 *
 * It is a bare kernel thread that libc does not know of. So the process still ends with the
 * program's last thread, malloc keeps its single-threaded fast path, and it can be started from
 * inside any hook. It has a descriptor table of its own, so nothing that it opens can be seen,
 * closed or replaced by the program. It blocks every signal. */
#pragma once

#include <stdbool.h>

/* Starts afresh, as a forked child must. `tick` is called about eight times a second. With
 * `keep_stderr` the thread holds on to the present stderr. Without a thread, the program's own
 * threads do the work in turn. */
void service_init(void (*tick)(void), bool keep_stderr);
/* For inlet_init. */
void service_on_backlog(void);

/* Runs `work` as the collector thread, one call at a time, and waits. Any thread but that one. */
void service_call(void (*work)(void *), void *argument);
/* The same on the calling thread, with the program's descriptors. */
void service_call_here(void (*work)(void *), void *argument);
/* Ends the thread until service_resume, for a call that must find the process single-threaded or
 * must apply to every thread. */
void service_pause(void);
void service_resume(void);

/* Inside `work` or `tick`: the stderr that the process started with, or -1 if that is gone. */
int service_stderr(void);
