/* Which run a process belongs to, and where that run's directory is. The root settles both, and
 * hands them down in one environment variable. No allocation: any thread. */
#pragma once

#include "common/settings.h"
#include "common/text.h"

#include <limits.h>

#define RUN_VARIABLE "_GPUMEMTRACE_RUN"
/* The first of them that is set gives the rank. */
#define RANK_VARIABLES "RANK", "OMPI_COMM_WORLD_RANK", "PMI_RANK", "SLURM_PROCID"
enum { RUN_ID_BYTES = 256, RUN_VARIABLE_BYTES = PATH_MAX + RUN_ID_BYTES + 128, NO_RANK = -1 };

/* A pid alone is used again. */
struct process_identity {
    uint64_t pid, start_ticks;
};

struct run {
    struct process_identity root;
    bool is_supervised; /* `gpumemtrace run` prints the report, not the root */
    bool is_quiet;      /* the root is a rank other than 0 of a shared run */
    char id[RUN_ID_BYTES];
    char directory[PATH_MAX]; /* absolute; empty if none could be made */
};

struct process_identity run_own_identity(void);
bool run_is_root(const struct run *run, struct process_identity identity);
int run_rank(char *const *environment);

/* Starts a run with this process as its root. Adds to `messages` the lines that tell the user
 * where its directory is. */
void run_create(char *const *environment, const struct settings *settings, const char *program,
                struct run *run, struct text *messages);
/* Adds RUN_VARIABLE=... */
void run_export(const struct run *run, const struct settings *settings, struct text *variable);
/* False if the environment names no run, or OUTPUT or RUN_ID have been changed since. */
bool run_inherit(char *const *environment, const struct settings *settings, struct run *run);
/* Adds the path of this process's capture, less its number and suffix. */
void run_capture_stem(const char *directory, struct text *stem);
