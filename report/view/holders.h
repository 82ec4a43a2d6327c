/* How every format words what holds tensors. One thread. */
#pragma once

#include "report/base/words.h"
#include "report/view/rows.h"

/* "`history[*]` (a list in main), through autograd graphs" */
struct phrase holder_phrase(const struct holder *holder);
/* "at the out-of-memory", "at exit", "at 1.2s". */
struct phrase search_moment_phrase(const struct holder_search *search);
/* What the search could not do; NULL if nothing. */
const char *search_remark(const struct holder_search *search);
struct row holder_row(const struct holder_search *search, const struct holder *holder);
/* process_search, unless that only shows that nothing is wrong. */
const struct holder_search *process_telling_search(const struct process *process);
