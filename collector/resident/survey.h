/* A look at every resident page of the process, which gives each an owner. The thread that writes
 * the capture. */
#pragma once

#include "collector/resident/counters.h"
#include "collector/resident/estate.h"
#include "collector/resident/objects.h"

/* Zero is one that has found nothing. */
struct survey {
    uint64_t time_ns; /* 0 unless pages were looked at */
    struct counters counters;
    int64_t held_bytes;
    struct holders holders;
    VECTOR(struct holder) copies; /* the ancestors' sites whose pages have been copied */
    int64_t owners[OWNER_COUNT];  /* of the anonymous pages that are no holder's */
    int64_t forked_bytes;         /* of all anonymous pages, those that another process maps */
    struct objects objects;
};

/* What is known of the process, and room to work in. */
struct surveyor {
    struct tracked tracked;
    bool is_fork;
    int64_t inherited_bytes; /* anonymous and resident at the fork */
    const struct estate *_Atomic estate;

    bool sees_heap;
    int64_t padding_bytes;
    struct host_ranges ranges, samples;
    struct regions regions;
    struct page_map pages;
};

/* Under the drain lock: notes which blocks are live, and where. */
void survey_begin(struct survey *survey, struct surveyor *surveyor);
/* Then outside it, since it takes some milliseconds for each GiB. False if it could not be done. */
bool survey_finish(struct survey *survey, struct surveyor *surveyor);
