/* What `top` shows of one reading of a run, apart from how it is laid out. One thread. */
#pragma once

#include "report/analysis/filters.h"
#include "report/analysis/ranking.h"

/* A physical GPU, and what the run's processes hold on it now. */
struct gpu_use {
    const struct process *process; /* the first that uses it */
    const struct device *device;
    int64_t held_bytes;
};

/* Names a space across readings of a run. Zero is no choice. */
struct choice {
    int64_t pid;
    char *host, *space;
    int device;
};

struct view {
    struct run run;
    bool is_running;
    ARRAY(struct gpu_use) gpus;
    ARRAY(const struct space *) spaces; /* those of helper processes are left out */
    size_t chosen;                      /* among `spaces`, if there are any */
    /* Of the chosen space. */
    struct ranking largest, growing;
    int64_t growth_ns;          /* how long a stretch `growing` covers */
    ARRAY(const char *) steady; /* the summaries of sites that have long kept growing */
};

/* False if there is nothing to show; the run's last warning says why. It must not move. */
bool view_open(struct view *view, const char *path, const struct filters *filters);
void view_deinit(struct view *view);
/* Shows the space that was chosen, else the leading process's fullest device, or PyTorch's pool
 * on it. */
void view_follow(struct view *view, const struct choice *choice, const struct filters *filters);
/* Chooses the space `step` places from the one shown, if there is one. */
void view_choose(const struct view *view, int step, struct choice *choice);
void choice_deinit(struct choice *choice);
