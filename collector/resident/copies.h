/* Finds the pages that a forked child has copied, and whose they were. Part of a survey. */
#pragma once

#include "collector/resident/survey.h"

/* The ancestors' small blocks that lie in sole pages, which are left to be claimed with the heap.
 */
struct small_copies {
    int64_t copied_bytes, inherited_bytes;
};

/* Claims the ancestors' large blocks. */
struct small_copies copies_claim(struct survey *survey, struct surveyor *surveyor);
/* Once every page has its owner. */
void copies_bound(struct survey *survey, const struct surveyor *surveyor);
