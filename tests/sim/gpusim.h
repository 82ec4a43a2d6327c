/* What the simulated libcuda.so.1 exports beyond CUDA. Any thread may call these. Programs that
 * also run on a real device find them with dlsym, and do without them there. */
#pragma once

#include <stdint.h>

/* Names the site of this thread's allocations from now on. */
void gpusim_label(const char *label);

/* Lets this thread create or retain one context under GPUSIM_CONTEXT_PERMITS. */
void gpusim_permit_context(void);

/* Writes the ledger now, for a program that will not reach exit(). */
void gpusim_write_ledger(void);

/* How often an export has been called, by anyone. */
uint64_t gpusim_calls(const char *name);

/* For the simulated NVML: this process's bytes on a physical device, or -1 with no context. */
int64_t gpusim_process_bytes(int physical_device);
