/* How every format words a process, a space, a scope, a moment and a failure. One thread. */
#pragma once

#include "report/analysis/filters.h"
#include "report/base/words.h"

/* One line of valid UTF-8: control characters and invalid bytes become \xNN. Interned. */
const char *printable(struct run *run, const char *text);

/* Cut to `columns`, and filled to them if `is_padded`. */
struct phrase phrase_fit(const char *text, size_t columns, bool is_padded);
/* "python train.py --fast", with the program's directory left out. */
struct phrase command_phrase(const struct process *process, size_t columns);
/* "pid 4242" or "rank 1, pid 4242". */
struct phrase process_phrase(const struct process *process);
/* "python train.py (rank 0, pid 4242)", with a long command cut. Printable, and interned. */
const char *process_label(const struct process *process);
/* "GPU 0", "Pool torch on GPU 0", "Host". */
struct phrase space_phrase(const struct space *space);
/* ", in "step/backward"", or nothing for NULL. */
struct phrase scope_phrase(const char *path);
/* "exited with status 1 after 3m12s" */
struct phrase ending_phrase(const struct process *process);
/* "at the peak", "at exit", "now", "at 3m11s". */
struct phrase moment_phrase(const struct process *process, struct moment moment, int64_t time_ns);
/* A moment of no one process: "the peak", "the end", "3m11s". */
struct phrase asked_moment_phrase(struct moment moment);
/* --since or --last: "since 1m00s", "over the last 5s". */
struct phrase asked_since_phrase(const struct filters *filters);
/* --scope with its bounds: ", in "forward", since 1m00s, until the peak". */
struct phrase asked_scope_phrase(const struct filters *filters);
/* "torch asked for 2.0 GiB", or "cuGraphLaunch failed" where it named no size. */
struct phrase oom_phrase(const struct oom *oom);

/* The mark of figures that rest on a process for which process_may_be_stale holds. */
#define POSSIBLY_STALE "possibly stale"

static inline const char *stale_remark(bool may_be_stale)
{
    return may_be_stale ? " (" POSSIBLY_STALE ")" : "";
}

static inline const char *sampled_remark(bool is_sampled)
{
    return is_sampled ? " (sampled, so estimated)" : "";
}
