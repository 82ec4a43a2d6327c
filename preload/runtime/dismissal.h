/* Lets a process save its capture just before an ancestor ends it with SIGTERM, as a pool does with
 * its workers.
 *
 * No handler is installed. The ancestor sends signals to the collector thread alone, which blocks
 * them, so they stay pending where the program cannot see them until that thread takes them. */
#pragma once

/* Before SIGTERM is sent to `pid`. If that is a profiled descendant, waits for it to save its
 * capture, and returns its collector thread; else 0. Any program thread. */
int dismissal_announce(int pid);
/* After the signal, so that a process which outlives it records on. Any program thread. */
void dismissal_confirm(int pid, int collector);
/* Answers those two. On the collector thread. */
void dismissal_answer(void);
