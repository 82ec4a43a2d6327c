/* What became of running out of memory. One thread. */
#pragma once

#include "report/model/model.h"

/* The space that was asked, or NULL. */
const struct space *oom_space(const struct process *process, const struct oom *oom);
/* The out-of-memory that the process did not get over, or NULL. A notebook's kernel, or one that
 * exited with status 0, got over it if it allocated again. */
const struct oom *process_final_oom(const struct process *process);
