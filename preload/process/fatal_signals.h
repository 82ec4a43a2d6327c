/* Finishes the capture before a signal that the process sends itself kills it. Any thread. */
#pragma once

#include "common/capture/format.h"

static inline struct capture_end killed_by(int signal)
{
    return (struct capture_end){ENDED_KILLED, CAPTURE_UNKNOWN, signal, true};
}

/* True if kill would send to this process too. */
bool kill_reaches_us(int pid);
/* Call it before sending ourselves a signal. True if recorder_resume must follow a survival. */
bool finish_for_signal(int signal);
