/* Changes the program's environment from our constructors. Not through setenv: the program may
 * define its own, as bash does, which is not ready yet. */
#pragma once

#include <stdbool.h>

/* Copies a NAME=value entry in, replacing any of that name. False when there is no memory. */
bool environment_put(const char *entry);
