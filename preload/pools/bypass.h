/* POOLS=bypass: turns off pools that we cannot see into, by their libraries' own switches. */
#pragma once

/* From our constructor, inside the profiler. */
void bypass_pools(void);
