/* Gathers growing sites into leaks: one for each line to change. One thread. */
#pragma once

#include "report/analysis/growth.h"

struct leak {
    const struct space *space;
    const struct frame *stack; /* of its largest site */
    /* The user's line under which all of it is allocated; NULL if the stacks have none. */
    struct symbol *line;
    struct holding held; /* at the end; at its highest, if it was freed at shutdown */
    int64_t per_second;
    bool has_other_lines; /* that the same holder keeps */
    bool was_freed;
    struct growths sites; /* its main line's largest first; they belong to the run */
};

/* Largest first. Declare it SCOPED. */
NAMED_ARRAY(leaks, struct leak);

/* Those of the selected spaces. A leak that shows in several, as when tensors make their pool
 * grow, is given once, in the space that is nearest to the program. */
struct leaks process_leaks(const struct process *process, bool is_before_oom);
