/* Reads one capture into a process, in two steps, since its times count from a start that all the
 * run's captures decide. Private to model/. One thread.
 *
 * Each step returns false for a capture that is of no use, having warned with the cause. */
#pragma once

#include "report/model/model.h"

/* Reads who the process is. `process` has only its run and path. */
bool capture_identify(struct process *process);
/* Reads the rest, once start_ns is set. */
bool capture_load(struct process *process, bool with_events);
/* It ran since this machine started, and in our pid namespace. */
bool capture_is_of_this_system(const struct process *process);
