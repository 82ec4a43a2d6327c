/* Reads how much of a device is in use, and measures what the calls that report no size cost. Any
 * thread, between thread_enter and thread_leave. Each function takes NULL for a device. */
#pragma once

#include "preload/cuda/devices.h"

/* Around every call that changes used memory, and the report of it. A poll that overlaps another
 * thread's change would set the ledger against the wrong figure, so it is discarded. */
void poll_begin_change(void);
void poll_end_change(void);

void poll_device(struct known_device *device);
/* Reads the free memory even while other threads are changing it. */
void poll_after_failure(struct known_device *device);
/* Polls if the allocation of this many bytes has set a new peak. */
void poll_after_allocation(struct known_device *device, uint64_t bytes);

/* Around a call whose cost is to be measured. Calls that overlap are measured as one. */
void poll_begin_measure(struct known_device *device, enum poll_role role);
void poll_end_measure(struct known_device *device, enum poll_role role, CUcontext context);
