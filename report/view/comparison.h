/* What grew and shrank between two runs, and whether that is within a budget. One thread. */
#pragma once

#include "report/view/budget.h"
#include "report/view/changes.h"

/* The spaces of one name, summed over each run's processes, at one moment. */
struct comparison {
    struct site_changes changes;
    const struct space *space; /* one of them */
    struct moment moment;
    int64_t bytes[SIDES], ledgers[SIDES];
    struct bounds growth; /* as a budget sees it */
    bool is_sampled, may_be_stale;
    bool is_partial; /* some process lacks that moment */
};

struct comparisons {
    ARRAY(struct comparison) all;
    size_t spaces; /* how many names were compared */
};

/* Open both runs without --space, since a space that only one has is a difference. */
struct comparisons compare_runs(struct run runs[SIDES], const struct filters *filters);
void comparisons_deinit(struct comparisons *comparisons);

/* Holds each comparison that the budget fits against it. What cannot be judged, by the rules of
 * audit_budget, is among the runs' warnings. */
enum exit_status judge_growth(const struct comparisons *comparisons, struct run runs[SIDES],
                              const struct budget *budget);
/* It certainly grew by more than the budget allows. */
bool comparison_exceeds(const struct comparison *comparison, const struct budget *budget);

static inline bool comparison_is_empty(const struct comparison *comparison)
{
    return !comparison->bytes[BEFORE] && !comparison->bytes[AFTER];
}
