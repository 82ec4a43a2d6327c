/* The accounts that are kept: the peak's, the latest, and a history without sites. The thread that
 * writes the capture. */
#pragma once

#include "collector/resident/account.h"
#include "common/cgroup.h"

#include <stdlib.h>
#include <sys/param.h>

/* Zero is empty. */
struct book {
    struct detailed_account peak, latest;
    VECTOR(struct account) history;
    size_t written; /* of those, how many the capture has */

    struct counters counters; /* as last read, whether or not an account was made */
    uint64_t read_ns;
    int64_t quiet_faulted_bytes; /* it has hardly faulted since it had this many */
    uint64_t quiet_ns;
    int64_t peak_made_bytes; /* the peak when its account was made */
    int64_t latest_held_bytes;
    struct holders holders;
    struct detailed_account trial;
};

/* One reading. */
struct book_entry {
    struct counters counters;
    uint64_t time_ns;
    struct cgroup_charge charge;
    const struct survey *survey;        /* the latest */
    const struct survey *survey_before; /* NULL unless the latest was made for this reading */
    bool is_forced;                     /* keep it, however little has changed */
};

static inline bool is_notable(int64_t change, int64_t whole)
{
    enum { NOTABLE_SHARE = 100, LEAST_NOTABLE_BYTES = 256 << 10 };
    return llabs(change) > MAX(whole / NOTABLE_SHARE, LEAST_NOTABLE_BYTES);
}

/* After each reading, and after book_enter if that is called for it. */
void book_note_reading(struct book *book, const struct counters *now, uint64_t time_ns);
bool book_is_behind(const struct book *book, const struct counters *now, int64_t held_bytes);
/* Under the drain lock. */
void book_enter(struct book *book, const struct tracked *tracked, const struct book_entry *entry);
