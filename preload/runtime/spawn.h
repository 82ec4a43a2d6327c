/* Runs a command without the program noticing. As the collector thread. */
#pragma once

#include <stdbool.h>

struct command {
    char *const *arguments, *const *environment;
    const char *folder; /* its working directory, if that can be entered */
    int output;         /* its stdout and stderr, or -1 for nothing */
};

/* True if the command exited with status 0. It is killed if it gets stuck. */
bool spawn_and_wait(const struct command *command);
