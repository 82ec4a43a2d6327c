/* Loads a run from its directory. One thread. */
#pragma once

#include "report/model/model.h"

/* Zero asks for every process of the latest run. */
struct load_options {
    const char *run_id;
    const char *sysroot;
    ARRAY(int64_t) pids;
    ARRAY(int64_t) ranks;
    bool with_events; /* events_visit will be asked for stacks */
};

/* `path` is a run directory or one capture. False if there is nothing to report on; the last
 * warning then says why. Close the run either way. It must not move. */
bool run_load(struct run *run, const char *path, const struct load_options *options);
/* Call symbols_deinit first if any name was asked for. */
void run_deinit(struct run *run);
