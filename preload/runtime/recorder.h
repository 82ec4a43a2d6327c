/* Decides when and where the capture is written, and warns if it cannot be. All writing is done as
 * the collector thread; these functions hand it over. Any program thread, unless noted. */
#pragma once

#include "common/capture/format.h"
#include "common/text.h"

/* Starts afresh, as a forked child must. */
void recorder_init(const struct capture_process *process);
/* Prints the start-up messages, whose storage must last, and creates the capture. */
void recorder_begin(struct text messages);
/* For service_init. */
void recorder_tick(void);
/* Returns once the capture holds every event published so far. */
void recorder_flush(void);
/* Writes to the stderr that the process started with. */
void recorder_print(const char *bytes, size_t length);
/* Keeps the capture open, because the process may be about to lose the right to open it. */
void recorder_hold_capture(void);
/* Stops tracking for good, and gives its memory back. The reason is inlet_fail's. */
void recorder_give_up(int reason);
/* For a hook whose request for memory has failed, after thread_leave. If what we hold is to blame,
 * gives up. True if the request should be made again. */
bool recorder_make_room(size_t bytes);

static inline struct capture_end killed_by(int signal)
{
    return (struct capture_end){ENDED_KILLED, CAPTURE_UNKNOWN, signal, .is_complete = true};
}

enum finish {
    FINISH_TENTATIVE = 1, /* recorder_resume follows if the process survives */
    FINISH_EXPECTED,      /* recording resumes by itself if the process lives a second longer */
    FINISH_FINAL,
};

/* Writes the last update, and for the root's exit or death prints the report. */
void recorder_finish(struct capture_end end, enum finish kind);
/* True once the capture is finished, for an exit, an exec or a fatal signal. */
bool recorder_is_finished(void);
/* Gives another thread's final finish the time to end the process. */
void recorder_wait_for_ending(void);
/* On the collector thread, once it is the only one. */
void recorder_finish_here(struct capture_end end);
/* On the collector thread. An ancestor is about to send SIGTERM; and then, the process is still
 * there after it. */
void recorder_expect_sigterm(int sender, bool is_fatal);
void recorder_outlive_sigterm(void);
/* Takes a tentative finish back, because the exec failed or the signal did not kill. */
void recorder_resume(void);

/* The record that opens this process's capture. */
const struct capture_process *recorder_process(void);
