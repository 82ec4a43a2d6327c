/* Times kernels with CUDA events, for KERNELS=timed. Any thread, between thread_enter and
 * thread_leave. */
#pragma once

#include "preload/cuda/devices.h"

/* Around a launch on a stream that is not capturing. */
void timing_begin(struct call *call, CUstream stream);
void timing_end(struct call *call, CUstream stream, CUfunction function);
/* Reports the kernels that have completed. It never waits for one. */
void timing_collect(struct known_device *device);
/* For a context that has ended, and its events with it. `timers` may be NULL. */
void timers_destroy(struct timers *timers);
