/* What a pool's blocks are for: parameter, activation, gradient, optimizer or other. One thread. */
#pragma once

#include "report/analysis/moment.h"

/* Whether the space's categories are guessed from stacks, not given by the program. */
bool categories_are_inferred(const struct space *space);
/* TAG_NONE for a site that has no category. */
enum site_tag site_category(const struct space *space, const struct site *site);
/* Sums a reading by category, counting sites with none as other. False if no site has one. */
bool reading_by_category(const struct space *space, const struct reading *reading,
                         int64_t bytes[TAG_COUNT]);
