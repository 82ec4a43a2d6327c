/* The formats of `gpumemtrace report`. Each is one function that renders the view. One thread. */
#pragma once

#include "report/analysis/filters.h"

#include <stdio.h>

enum format_flag {
    FORMAT_READS_EVENTS = 1, /* it shows the stacks of events */
    FORMAT_NEEDS_FILE = 2,   /* or a pipe; it is never written to a terminal */
    FORMAT_IS_SHARED = 4,    /* a new file is for other users' programs to read */
    FORMAT_LACKS_NOTES = 8,  /* it has no place for them, so they become warnings */
};

/* X(name, flags, unused filters, job) declares write_NAME. The first is the default. */
// clang-format off
#define FORMATS(X) \
    X(text, 0, "", "who holds the memory, for a terminal") \
    X(json, 0, "", "every figure, with whole stacks") \
    X(html, FORMAT_NEEDS_FILE, "sort", "one page with a timeline and a flame graph") \
    X(pprof, FORMAT_NEEDS_FILE | FORMAT_LACKS_NOTES, "sort frames", "a profile for go tool pprof") \
    X(folded, FORMAT_LACKS_NOTES, "sort frames", "folded stacks, for flame graph tools") \
    X(perfetto, FORMAT_LACKS_NOTES, "top ignore at since last sort", \
      "a trace with counters and scopes, for ui.perfetto.dev") \
    X(events, FORMAT_READS_EVENTS | FORMAT_LACKS_NOTES, "top sort frames", "the event log, as JSON Lines") \
    X(prometheus, FORMAT_IS_SHARED | FORMAT_LACKS_NOTES, "scope top ignore at since last sort frames", \
      "the latest figures, for a textfile collector")
// clang-format on

#define X(name, ...) void write_##name(FILE *out, struct run *run, const struct filters *filters);
FORMATS(X)
#undef X
