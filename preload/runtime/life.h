/* When the profiler starts in a process, and what that settles. Nothing here changes errno. */
#pragma once

#include "common/run.h"

/* Fixed before the first thread_enter returns. */
extern struct settings settings;
extern struct run run;

/* What the layers above do at a start. The first hook may fire before any constructor, so start.c
 * hands this down through the linker: `static const struct wiring steps WIRING = {...}`. */
struct wiring {
    /* In a new image or a forked child, with signals blocked and the hooks passing. */
    void (*start)(bool is_fork);
    /* Once a thread has a ring, and can push what the start found. */
    void (*add_notes)(void);
};
#define WIRING __attribute__((used, section("wiring")))

/* Starts it unless that is done. False if the library stays out of this process, and in a vfork
 * child, which must leave its parent's memory alone. Any thread, with its hooks passing. */
bool process_start(void);
/* For each thread that has just got its ring. */
void process_adopt_thread(void);
/* First thing in a forked child, for a kernel that does not wipe pages on a fork. */
void process_notice_fork(void);
/* Like process_start, from any state of the calling thread. */
bool process_is_ours(void);

/* What the process was started with. */
char *const *process_first_arguments(void);
char *const *process_first_environment(void);
