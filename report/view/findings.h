/* What the report concludes, in sentences. One thread.
 *
 * Each finding is one function in findings.c, which is asked about every subject of its topic. */
#pragma once

#include "report/analysis/breakdown.h"
#include "report/analysis/filters.h"

enum topic { ABOUT_PROCESS, ABOUT_DEVICE, ABOUT_BREAKDOWN, ABOUT_OOM };

struct subject {
    enum topic topic;
    const struct filters *filters;
    const struct process *process;
    union { /* the one that the topic names */
        const struct device *device;
        const struct breakdown *breakdown;
        const struct oom *oom;
    };
};

struct finding {
    const char *text; /* interned */
    bool is_alarming;
};

/* Declare it SCOPED. */
NAMED_ARRAY(findings, struct finding);

struct findings subject_findings(struct subject subject);
/* The findings about the leading process, then the notes of all processes, each said once. */
struct findings run_notes(const struct process *leader, const struct filters *filters);
/* For formats with no place for notes: gives them as warnings, and says what is sampled. */
void warn_of_caveats(struct run *run);
