/* The records of a process that opens scopes; see records.h for the notation. */
#pragma once

// clang-format off
#define SCOPE_RECORDS(X) \
    X(64, SCOPE, scope) \
    X(65, SCOPE_USAGE, scope_usage) \
    X(66, SCOPE_SPAN, scope_span)

/* All the scopes with one nested path. Key: id, counted from 1; 0 elsewhere is "no scope". */
#define SCOPE_FIELDS(INT, TEXT) \
    INT(id) \
    INT(parent)             /* a lower id, or 0 */ \
    TEXT(label) \
    INT(count) \
    INT(total_ns)

/* Belongs to the scope record before it, which cleared its earlier ones. */
#define SCOPE_USAGE_FIELDS(INT, TEXT) \
    TEXT(space)             /* as users write it: host, device, device:0, pool:torch */ \
    INT(peak_bytes) \
    INT(peak_increase_bytes) \
    INT(delta_bytes)

/* One scope that has ended, for timelines. A long run keeps only some. */
#define SCOPE_SPAN_FIELDS(INT, TEXT) \
    INT(scope) \
    INT(thread) \
    INT(start_ns) \
    INT(end_ns)
// clang-format on
