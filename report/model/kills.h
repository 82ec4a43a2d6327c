/* Which of a run's processes the kernel killed for memory. One thread.
 *
 * A SIGKILL does not say who sent it. But the kernel counts its kills, so a death is for memory if
 * someone saw that count rise just then: another process, `gpumemtrace run`, or we. */
#pragma once

#include "report/model/model.h"

/* Sets each process's resident.kill, once the family is linked. */
void run_find_memory_kills(struct run *run);
