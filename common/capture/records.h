/* The records that every capture has. Each table is X(number, NAME, name), and NAME_FIELDS gives
 * the members of `struct capture_name`. Times are nanoseconds from the capture's own start. */
#pragma once

// clang-format off
#define CORE_RECORDS(X) \
    X(1, PROCESS, process) \
    X(2, PROGRESS, progress) \
    X(3, END, end) \
    X(4, NOTE, note) \
    X(5, MODULE, module) \
    X(6, LOCATION, location) \
    X(7, FRAME, frame) \
    X(8, SPACE, space) \
    X(9, MARK, mark) \
    X(10, SITE, site) \
    X(11, SITE_MARK, site_mark) \
    X(12, POINT, point) \
    X(13, SNAPSHOT, snapshot) \
    X(14, SNAPSHOT_SITE, snapshot_site) \
    X(15, EVENT, event) \
    X(16, EVENT_RANGE, event_range) \
    X(17, CELL, cell)

/* The first record. One capture is one image of one process. */
#define PROCESS_FIELDS(INT, TEXT) \
    TEXT(run_id) \
    TEXT(host) \
    TEXT(boot_id)           /* monotonic clocks compare between captures that share it */ \
    TEXT(command)           /* the arguments, each ended by a NUL */ \
    TEXT(settings)          /* NAME=value for each of our settings, each ended by a NUL */ \
    INT(pid) \
    INT(parent_pid) \
    INT(pid_namespace)      /* the inode of /proc/self/ns/pid */ \
    INT(start_ticks)        /* field 22 of /proc/PID/stat */ \
    INT(rank)               /* may be unknown */ \
    INT(is_root) \
    INT(is_fork)            /* began at a fork, not at an exec */ \
    INT(start_monotonic_ns) \
    INT(start_realtime_ns) \
    INT(host_mode)          /* enum host_mode */ \
    INT(sample_bytes) \
    INT(events_mode)        /* enum events_mode */ \
    INT(depth)

/* In every update. A running process writes one at least every CAPTURE_HEARTBEAT_SECONDS. */
#define PROGRESS_FIELDS(INT, TEXT) \
    INT(time_ns) \
    INT(events_logged)      /* the log is complete if the capture holds this many */ \
    INT(failed)             /* tracking stopped at time_ns, though the program ran on */ \
    INT(log)                /* only the event chunks with this number count */ \
    INT(stale)              /* bit 1 << detail: the capture lacks some of its changes */

/* The last one counts. Without any, the process is running or was killed. */
#define END_FIELDS(INT, TEXT) \
    INT(ended)              /* enum capture_ended */ \
    INT(exit_status)        /* may be unknown */ \
    INT(signal)             /* may be unknown */ \
    INT(is_complete)        /* the process wrote this itself, after its last update */ \
    INT(sender_pid)         /* the ancestor that sent the SIGTERM; else 0 or unknown */ \
    INT(kills)              /* see HOST_LIMIT_FIELDS: 1 + the count just after a SIGKILL, if known */

/* Something that the reader of a report must know. */
#define NOTE_FIELDS(INT, TEXT) \
    TEXT(text) \
    INT(unmeasured_kinds)   /* bit 1 << kind: that kind's figures miss something */

/* Key: hash. The file ipykernel_PID/HASH.py of this process is the Jupyter cell In[number]. */
#define CELL_FIELDS(INT, TEXT) \
    INT(hash) \
    INT(number)

/* Modules, locations and frames are numbered from 1 in the order of their records, each before its
 * first use. 0 is "none". A stack is the number of its leaf frame. */
#define MODULE_FIELDS(INT, TEXT) \
    TEXT(path) \
    TEXT(build_id)          /* raw bytes; may be empty */ \
    INT(is_program)

#define LOCATION_FIELDS(INT, TEXT) \
    INT(kind)               /* enum location_kind */ \
    INT(module)             /* 0 for code in no module */ \
    INT(address)            /* ELF address inside the call instruction; absolute without a module */ \
    TEXT(function)          /* this and the next two: Python only */ \
    TEXT(file) \
    INT(line)

#define FRAME_FIELDS(INT, TEXT) \
    INT(caller)             /* a lower frame, or 0 */ \
    INT(location)

/* Key: id, counted from 0. */
#define SPACE_FIELDS(INT, TEXT) \
    INT(id) \
    INT(kind)               /* enum space_kind */ \
    INT(device)             /* NO_DEVICE where there is none */ \
    TEXT(pool) \
    INT(sampled) \
    INT(live_bytes) \
    INT(live_blocks) \
    INT(total_bytes) \
    INT(allocations) \
    INT(frees)

/* Key: space, mark. The peak of a space is its MARK_PEAK. A mark with no record was never taken. */
#define MARK_FIELDS(INT, TEXT) \
    INT(space) \
    INT(mark)               /* enum mark_id */ \
    INT(epoch) \
    INT(time_ns) \
    INT(bytes) \
    INT(blocks) \
    INT(scope)

/* Key: space, id, counted from 0 in each space. At a mark whose epoch is above `epoch`, the site
 * held its live figures; at any other, what its site_mark record says, or nothing without one.
 * While DETAIL_SITES is stale, a site's figures may be too low, but never too high. */
#define SITE_FIELDS(INT, TEXT) \
    INT(space) \
    INT(id) \
    INT(stack) \
    INT(tag)                /* enum site_tag */ \
    INT(epoch) \
    INT(allocations) \
    INT(total_bytes) \
    INT(live_bytes) \
    INT(live_blocks)

/* Belongs to the site record before it, which cleared that site's earlier ones. */
#define SITE_MARK_FIELDS(INT, TEXT) \
    INT(mark) \
    INT(bytes) \
    INT(blocks)

/* One stretch of a space's timeline: its highest, lowest and last level. The level stays at
 * last_bytes until the next point's first_ns. It replaces the space's points from first_ns on. */
#define POINT_FIELDS(INT, TEXT) \
    INT(space) \
    INT(first_ns) \
    INT(high_ns) \
    INT(high_bytes) \
    INT(low_bytes) \
    INT(last_ns) \
    INT(last_bytes)

/* What a space's larger sites held, exactly, from time_ns to until_ns. In rising order. */
#define SNAPSHOT_FIELDS(INT, TEXT) \
    INT(space) \
    INT(time_ns) \
    INT(until_ns) \
    INT(live_bytes) \
    INT(omitted_bytes)      /* no site left out held more than this */

/* Belongs to the snapshot record before it. */
#define SNAPSHOT_SITE_FIELDS(INT, TEXT) \
    INT(site) \
    INT(bytes) \
    INT(blocks)

/* One entry of the event log. A release that failed is a Free and an Alloc.
 * `site` is the block's; `stack` is that of the call, and 0 for a host Free. */
#define EVENT_FIELDS(INT, TEXT) \
    INT(is_free) \
    INT(time_ns) \
    INT(thread) \
    INT(space) \
    INT(address) \
    INT(bytes) \
    INT(scope) \
    INT(stack) \
    INT(site) \
    INT(segment)            /* enum segment_kind: the pool `space` took or lost one; it has no site */

/* Begins an event chunk, and numbers its events, from 0 in the process. Numbers that no chunk has
 * are a gap in the log. Those from events_logged on belong to an update that was not finished. */
#define EVENT_RANGE_FIELDS(INT, TEXT) \
    INT(log) \
    INT(first) \
    INT(count)
// clang-format on

enum { CAPTURE_HEARTBEAT_SECONDS = 2 };
enum host_mode { HOST_EXACT, HOST_SAMPLED, HOST_OFF, HOST_AUTO };
enum events_mode { EVENTS_RECENT, EVENTS_GPU, EVENTS_ALL };
enum capture_ended { ENDED_RUNNING, ENDED_EXIT, ENDED_EXEC, ENDED_KILLED };

/* What a busy process may save later than its totals. */
enum capture_detail {
    DETAIL_SITES,
    DETAIL_EVENTS,
    DETAIL_COUNTS, /* of each kernel and error */
    DETAIL_SCOPES,
    DETAIL_HISTORY, /* snapshots and scope spans */
    DETAIL_COUNT
};

enum location_kind {
    LOCATION_NATIVE,
    LOCATION_PYTHON,
    LOCATION_CUT,      /* outermost: the unwinder could not go on */
    LOCATION_DEPTH,    /* outermost: further frames were left out for DEPTH */
    LOCATION_SHORT,    /* outermost: further frames were left out for the budget of stacks */
    LOCATION_OVERFLOW, /* alone: there was no room for the stack */
};

enum mark_id {
    MARK_PEAK,
    MARK_DEVICE_PEAK, /* a pool, at the peak of its device; only in captures with no backing */
    /* Out-of-memory events take these in turn, so that the last unrecovered one keeps its own. */
    MARK_OOM_A,
    MARK_OOM_B,
    MARK_COUNT
};
