/* A collector that is stuck in a hung directory may hold a lock of the kernel's. Another that came
 * to wait for that lock could not be killed, and its process would never end. Any thread. */
#pragma once

#include <stdbool.h>

/* True if the collector thread of the parent or the root stays in a wait for the disk for as long
 * as patience lasts. */
bool ancestor_is_stuck(int parent, int root);
/* The id of another process's collector thread, which is its second; 0 if it is not. */
int collector_thread_of(int pid);
