/* Which of a process's spaces a report shows, in what order, and what it says that they held.
 * One thread. */
#pragma once

#include "report/analysis/moment.h"

/* The order of kinds in a report that is read from top to bottom. */
extern const enum space_kind kinds_by_interest[KIND_COUNT];

#define for_each_shown_space(space, process)            \
    for (size_t order = 0; order < KIND_COUNT; order++) \
        array_for_each (space, &(process)->spaces)      \
            if (space->kind == kinds_by_interest[order] && space->is_selected && space_peak(space))

/* Declare it SCOPED. */
NAMED_ARRAY(space_menu, const struct space *);

/* The selected spaces for a reader to choose from, devices first. Those of one kind are in the
 * order of their first use, unless `is_by_device`. */
struct space_menu process_space_menu(const struct process *process, bool is_by_device);
/* Where a menu opens: the fullest device, or its largest pool, which knows the blocks. Else
 * its first space, or NULL. With `needs_peak`, spaces that never held anything do not count. */
const struct space *menu_leading_space(const struct space_menu *menu, bool needs_peak);

/* The space that ran out of memory, or its largest pool; else where its menu opens. May be NULL. */
const struct space *process_leading_space(const struct process *process);

/* Where a pool's blocks are listed, its segments would count them twice, under the names of
 * whichever blocks happened to make it grow. Takes those out, and says whose they were; or NULL. */
const char *reading_drop_segments(const struct space *space, struct reading *reading);

enum leftover { LEFT_NOTHING, LEFT_THE_PEAK, LEFT_OTHER_SITES };
/* What it still held at the end. */
enum leftover space_leftover(const struct space *space);
/* For a space that is no GPU's: whether it is what the process mainly uses. */
bool host_space_is_main(const struct space *space);
/* An interpreter leaves its modules behind, which are no news. */
bool space_has_interpreter_leftovers(const struct space *space);
