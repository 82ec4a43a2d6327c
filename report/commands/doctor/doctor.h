/* The examinations of `gpumemtrace doctor`. Each prints its findings to stdout. One thread. */
#pragma once

#include <stdbool.h>

enum verdict {
    VERDICT_OK,
    VERDICT_NOTE,    /* something optional is missing, or a figure will be */
    VERDICT_PROBLEM, /* profiling will miss what it is for */
    /* On a claim of --verify, beside VERDICT_OK. */
    VERDICT_UNKNOWN,
    VERDICT_MISMATCH,
};

/* One line, escaped for a terminal. */
__attribute__((format(printf, 3, 4))) void diagnose(enum verdict verdict, const char *topic,
                                                    const char *format, ...);
/* How to mend what the last line found. */
__attribute__((format(printf, 1, 2))) void prescribe(const char *format, ...);

/* ask.c. Each gives a string to be freed, or NULL: the stdout of a fixed shell command that
 * succeeded, and the path at which the machine's loader finds a library. */
char *output_of(const char *command);
char *loader_find(const char *soname);

/* gpu.c */
void examine_gpus(void);
/* host.c */
void examine_host(void);
/* program.c. False, after a message, if there is no such file to read. `depth` counts the scripts
 * that led to it. */
bool examine_program(const char *name, int depth);
/* runtimes.c. Offers each CUDA runtime that it finds, until `try_runtime` returns true. */
bool seek_runtime(bool (*try_runtime)(const char *path, void *context), void *context);
/* verify.c. Returns the exit status. */
int verify_machine(void);
