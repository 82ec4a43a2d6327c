/* What `top` shows of one reading of a run, apart from how it is laid out. One thread. */
#pragma once

#include "report/analysis/gpus.h"
#include "report/findings/findings.h"
#include "report/view/phrases.h"
#include "report/view/resident.h"
#include "report/view/spaces.h"

struct gain {
    const char *summary;
    int64_t bytes, per_second;
    bool is_steady; /* the site has long kept growing */
};

struct live_view {
    struct run run;
    bool is_running;
    struct findings findings;
    struct gpus gpus;
    struct hosts hosts;
    struct space_menu spaces; /* those of helper processes are left out */
    size_t chosen;            /* among `spaces`, if there are any */
    /* Of the chosen space. */
    struct ranking largest;
    ARRAY(struct gain) growing;
    int64_t growth_ns; /* how long a stretch `growing` covers */
};

/* False if there is nothing to show; the run's last warning says why. It must not move. */
bool live_view_open(struct live_view *view, const char *path, const struct filters *filters);
void live_view_deinit(struct live_view *view);
/* Shows the space that `choice` names, else the leading process's leading space. */
void live_view_follow(struct live_view *view, const struct phrase *choice,
                      const struct filters *filters);
/* Chooses the space `step` places from the one shown, if there is one. The name holds across
 * readings of the run. */
void live_view_choose(const struct live_view *view, int step, struct phrase *choice);
