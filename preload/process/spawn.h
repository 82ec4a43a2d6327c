/* Runs a command without the program noticing. With signals blocked. */
#pragma once

#include <stdbool.h>

/* True if the command exited with status 0. Its stdout and stderr are `output`, or nothing for -1.
 */
bool spawn_and_wait(char *const *arguments, char *const *environment, int output);
