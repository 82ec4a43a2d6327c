/* Runs the built-in program once, within a time limit, and leaves no file behind. One thread. */
#pragma once

#include "common/verify_figures.h"
#include "report/model/model.h"

struct route {
    const char *title;
    const char *name;    /* as the program knows it */
    const char *runtime; /* a path, or NULL for the driver */
};

enum trial_end { TRIAL_DONE, TRIAL_FAILED, TRIAL_NO_ROOM, TRIAL_HUNG };

/* It must not move. */
struct trial {
    enum trial_end end;
    char why[512];          /* unless it is done */
    struct figures figures; /* once it is done */
    struct run run;         /* if it was also profiled; has one process */
};

/* Call it first. It clears from our environment whatever steers the profiler. */
void trials_init(void);
/* `library` is NULL for a run without the profiler. What cannot be set up ends the command. */
void trial_run(const char *program, const char *library, const struct route *route,
               struct trial *trial);
void trial_deinit(struct trial *trial);
