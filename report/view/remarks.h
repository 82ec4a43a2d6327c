/* Sentences that change how a figure is read. One thread.
 *
 * Each remark is one function in remarks.c, which is asked about every subject of its topic. */
#pragma once

#include "report/analysis/breakdown.h"

enum topic { ABOUT_PROCESS, ABOUT_DEVICE, ABOUT_BREAKDOWN };

struct subject {
    enum topic topic;
    const struct process *process;
    union { /* the one that the topic names */
        const struct device *device;
        const struct breakdown *breakdown;
    };
};

struct remark {
    const char *text; /* interned */
    bool is_alarming;
};

/* Declare it SCOPED. */
NAMED_ARRAY(remarks, struct remark);

struct remarks subject_remarks(struct subject subject);
/* The remarks about the leading process, then the notes of all processes, each said once. */
struct remarks run_notes(const struct process *leader);
/* For formats with no place for notes: gives them as warnings, and says what is sampled. */
void warn_of_caveats(struct run *run);
