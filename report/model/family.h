/* How a run's captures belong together: the images of one process, and parents. One thread. */
#pragma once

#include "report/model/model.h"

/* Once the processes are loaded, and oldest first. */
void run_link_family(struct run *run);
/* The image in which the process ended: itself, unless it called exec. */
const struct process *process_last_image(const struct process *process);
