/* The records of a process that opens scopes, and of a session's file; see records.h for the
 * notation. */
#pragma once

// clang-format off
#define SCOPE_RECORDS(X) \
    X(64, SCOPE, scope) \
    X(65, SCOPE_USAGE, scope_usage) \
    X(66, SCOPE_SPAN, scope_span) \
    X(67, SESSION, session) \
    X(68, SESSION_SPACE, session_space) \
    X(69, SESSION_SIZES, session_sizes) \
    X(70, SESSION_SURVIVORS, session_survivors)

/* All the scopes with one nested path. Key: id, counted from 1; 0 elsewhere is "no scope". */
#define SCOPE_FIELDS(INT, TEXT) \
    INT(id) \
    INT(parent)             /* a lower id, or 0 */ \
    TEXT(label) \
    INT(count) \
    INT(total_ns) \
    INT(open_since_ns)      /* of one that is still open; unknown if none is */ \
    INT(open_thread)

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
    INT(end_ns) \
    INT(is_first)           /* it replaces all earlier spans */

/* A session's file is a capture of its window alone: time starts with the window, and counts and
 * peaks are the window's, but levels include older blocks. It has one of these, and no end. */
#define SESSION_FIELDS(INT, TEXT) \
    TEXT(name) \
    INT(is_debugging) \
    INT(duration_ns) \
    INT(reached_time_limit) \
    INT(short_lived_ns)

/* Follows its space's sites. A lifetime is that of a block allocated and freed in the window. */
#define SESSION_SPACE_FIELDS(INT, TEXT) \
    INT(space) \
    INT(start_bytes) \
    INT(mean_lifetime_ns)   /* unknown without any */ \
    INT(short_lived_blocks)

/* The allocations of 2^power bytes up to twice that. Belongs to the session_space before it. */
#define SESSION_SIZES_FIELDS(INT, TEXT) \
    INT(power) \
    INT(allocations) \
    INT(bytes)

/* What a site allocated in the window and still held. Belongs to the session_space before it. */
#define SESSION_SURVIVORS_FIELDS(INT, TEXT) \
    INT(site) \
    INT(bytes) \
    INT(blocks)
// clang-format on

/* Not CAPTURE_SUFFIX, so that a run does not take the file for one of its processes. */
#define SESSION_SUFFIX ".gmts"
