/* Asks NVML about one device. It shares no code with the library's use of NVML, which it is there
 * to check. One thread. */
#pragma once

#include "common/verify_figures.h"

/* Without NVML, or where it does not know the device, every later answer is unknown. */
void nvml_open(const unsigned char uuid[16]);
/* Our entry in NVML's lists is the one that follows a free. In a container, that of our pid may be
 * missing, empty or a stranger's. */
void nvml_before_free(void);
void nvml_after_free(int64_t bytes);
/* Unknown unless those two found the entry. */
int64_t nvml_own_bytes(void);
void nvml_read_device(struct figures *figures);
