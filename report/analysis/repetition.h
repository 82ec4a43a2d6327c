/* Tells a leak from start-up, which rises too: a leak comes from work that repeats. It has the
 * state of a search for growth, and is private to growth.c. One thread. */
#pragma once

#include "report/analysis/course.h"
#include "report/analysis/growth.h"

struct step {
    size_t moment;
    struct holding change;
};

/* A site that the history names. */
struct candidate {
    ARRAY(struct step) steps;
    const struct site *site;
    struct holding last;
    uint64_t keys[3], key; /* its line and work; with the caller; itself. And the one in use */
    const struct frame *statement;
    bool is_import, is_settled;
};

struct search {
    struct record record;
    ARRAY(struct candidate) candidates;
    struct course course;
    struct growths growths;
};

struct group {
    struct candidate *first, *end;
};

#define group_for_each(member, group) \
    for (struct candidate *member = (group).first; member < (group).end; member++)

static inline bool is_on_host(const struct space *space)
{
    return kind_is_of_host(space->kind);
}

/* Past this, a process is long out of its start-up, and its log is slow to read. */
static inline bool is_young(const struct space *space)
{
    return space->allocations < CAPTURE_RECENT_EVENTS / 2;
}

/* Whether all the group's blocks have had the mean size of those in `held`. */
bool has_one_size(struct group group, struct holding held);
/* The search's course is the group's. */
bool is_repeated(const struct search *search, struct group group, const struct rise *rise);
