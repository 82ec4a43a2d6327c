/* --ignore: which sites have a stack that matches a pattern. One thread. */
#pragma once

#include "report/analysis/filters.h"

/* Sets is_ignored in the selected spaces, and warns if nothing matches. */
void ignore_sites(struct run *run, const struct filters *filters);
