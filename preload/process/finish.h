/* Finishes the capture when the process exits or execs. Any program thread, unless noted. */
#pragma once

#include <stdbool.h>

/* Registers the exit handlers, once. Not from inside an allocation. */
void finish_install(void);
void finish_exit(int status);
/* True if recorder_resume must follow a failed exec. */
bool finish_for_exec(void);
/* On the collector thread. Ends the process if the program's last thread has left by a bare system
 * call, or was killed by a filter, as the kernel would have done but for us. */
void finish_if_last_thread(void);
