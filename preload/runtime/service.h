/* The collector thread. It drains the rings, and does all of our writing.
 *
 * It is a bare kernel thread that libc does not know of. So the process still ends with the
 * program's last thread, malloc keeps its single-threaded fast path, and it can be started from
 * inside any hook. It has a descriptor table of its own, so nothing that it opens can be seen,
 * closed or replaced by the program, and a root and working directory of its own, so that chroot
 * does not cut it off from the capture. It blocks every signal. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define SERVICE_NAME "gpumemtrace"

struct service_duties {
    void (*begin)(void); /* first thing on each new thread */
    void (*tick)(void);  /* about eight times a second */
    void (*watch)(void); /* about twice a second, and only where there is a thread */
    void (*look)(void);  /* the same, but fifty times a second or more; may be NULL */
};

/* Starts afresh, as a forked child must. Without a thread, the program's own threads do the work
 * in turn. */
void service_init(struct service_duties duties);
bool service_has_thread(void);
/* For collector_start. */
void service_on_backlog(void);

enum { SERVICE_ARGUMENT_BYTES = 4096 };

/* Runs `work` as the collector thread, one call at a time, and waits. Any thread but that one.
 *
 * False if that thread is stuck; see common/patience.h. The work may then run later or never. So it
 * gets a copy of the argument, which is copied back, and whatever that points to must last. */
bool service_call(void (*work)(void *), void *argument, size_t bytes);
/* The same, but nothing happens where there is no thread. */
bool service_call_thread(void (*work)(void *), void *argument, size_t bytes);
/* Runs it on the calling thread, with the program's descriptors. */
void service_call_here(void (*work)(void *), void *argument);
/* Tells callers that the thread is not stuck, although it is using no processor time. */
void service_pulse(void);
/* Ends the thread until service_resume, for a call that must find the process single-threaded. It
 * comes back with the caller's namespaces and credentials. */
void service_pause(void);
void service_resume(void);
