/* What a budget on the heap cannot see: the pools that take their memory past malloc. One thread.
 */
#pragma once

#include "report/model/model.h"

/* Warns of those in a process. Returns why the budget cannot be checked if they may hold more than
 * `room_bytes`, which it has to spare; else NULL. */
const char *heap_blind_spots(const struct process *process, int64_t room_bytes);
