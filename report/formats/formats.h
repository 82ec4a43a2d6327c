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

/* X(writer, name, flags, unused filters, job) declares write_WRITER. The first is the default. */
// clang-format off
#define FORMATS(X) \
    X(text, "text", 0, "", "who holds the memory, for a terminal") \
    X(json, "json", 0, "", "every figure, with whole stacks") \
    X(html, "html", FORMAT_NEEDS_FILE, "sort", "one page with a timeline and a flame graph") \
    X(pprof, "pprof", FORMAT_NEEDS_FILE | FORMAT_LACKS_NOTES, "sort frames", "a profile for go tool pprof") \
    X(folded, "folded", FORMAT_LACKS_NOTES, "sort frames", "folded stacks, for flame graph tools") \
    X(perfetto, "perfetto", FORMAT_LACKS_NOTES, "top ignore at since last sort", \
      "a trace with counters and scopes, for ui.perfetto.dev") \
    X(events, "events", FORMAT_READS_EVENTS | FORMAT_LACKS_NOTES, "top sort frames", "the event log, as JSON Lines") \
    X(prometheus, "prometheus", FORMAT_IS_SHARED | FORMAT_LACKS_NOTES, "scope top ignore at since last sort frames", \
      "the latest figures, for a textfile collector") \
    X(torch_snapshot, "torch-snapshot", FORMAT_READS_EVENTS | FORMAT_NEEDS_FILE | FORMAT_LACKS_NOTES, \
      "scope top ignore since last sort frames", "a pool's segments and blocks, for pytorch.org/memory_viz")
// clang-format on

#define X(writer, ...) \
    void write_##writer(FILE *out, struct run *run, const struct filters *filters);
FORMATS(X)
#undef X
