/* The collector thread's place among real-time threads. */
#pragma once

#include <stdbool.h>

/* Of the calling thread. */
bool priority_is_real_time(void);
/* First thing on the collector thread. It gives up a real-time priority that it was born with, at
 * which its work would hold up the program's. */
void priority_begin(void);
