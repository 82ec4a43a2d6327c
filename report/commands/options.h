/* Reads a subcommand's arguments: its own options, the shared filters and its runs. One thread. */
#pragma once

#include "report/analysis/filters.h"

enum { MAX_OWN_OPTIONS = 8 };

/* Every option takes a value. */
struct command_option {
    const char *name;
    char letter; /* may be 0 */
    const char *value, *job;
    /* Returns NULL, or else what is allowed. */
    const char *(*parse)(const char *text, void *context);
};

struct usage {
    const char *synopsis; /* after "gpumemtrace " */
    const char *job;
    int runs; /* how many operands it takes */
    struct command_option options[MAX_OWN_OPTIONS];
    void (*print_more_help)(void); /* may be NULL */
};

/* Returns the operands. After --help or a mistake it prints, and ends the command. */
char **options_read(int argc, char **argv, const struct usage *usage, void *context,
                    struct filters *filters);
