/* Finishes the capture before a signal that the process sends itself kills it. Any thread. */
#pragma once

#include <stdbool.h>

/* True if kill would send to this process too. */
bool kill_reaches_us(int pid);
/* Call it before sending ourselves a signal. True if recorder_resume must follow a survival. */
bool finish_for_signal(int signal);
