/* Which source line of one run is which of another, after an edit that may have moved them. One
 * thread.
 *
 * The lines that each function has in the two runs are paired in order, in the way that pairs the
 * most that look alike. */
#pragma once

#include "report/analysis/trail.h"

enum { BEFORE, AFTER, SIDES };

struct source_line;

/* Zero is empty. */
struct alignment {
    ARRAY(struct source_line) lines;
    struct table places[SIDES]; /* in `lines` */
};

void alignment_deinit(struct alignment *alignment);
/* Add every space that is to be compared, then finish. */
void alignment_add(struct alignment *alignment, int side, const struct space *space);
void alignment_finish(struct alignment *alignment);
/* Equal for trails of either side that agree in their first `steps`. */
uint64_t alignment_key(struct alignment *alignment, int side, const struct trail *trail,
                       size_t steps);
