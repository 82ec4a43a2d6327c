/* How a run's captures belong together: the images of one process, and parents. One thread. */
#pragma once

#include "report/model/model.h"

/* Once the processes are loaded, and oldest first. */
void run_link_family(struct run *run);
/* The image in which the process ended: itself, unless it called exec. */
const struct process *process_last_image(const struct process *process);
/* An ancestor ended it with SIGTERM, as a pool does its workers, and has not failed itself. */
bool process_was_dismissed(const struct process *process);
/* It exited with a status other than 0, or was killed and not dismissed. */
bool process_has_died(const struct process *process);
