/* The model: one run, as loaded from its captures by load.h. One thread.
 *
 *   run -> processes -> spaces -> sites -> stack
 *                    -> resident, devices, contexts, backings, ooms, errors, kernels, scopes
 *
 * Times are nanoseconds from the run's start. A figure that was not measured is UNKNOWN. Strings
 * belong to the run, are interned, and hold whatever bytes the program gave: escape them. */
#pragma once

#include "common/capture/format.h"
#include "common/error_kind.h"
#include "common/space_kind.h"
#include "report/model/pools.h"
#include "report/model/resident.h"
#include "report/model/stacks.h"
#include "report/model/tensors.h"

#define UNKNOWN CAPTURE_UNKNOWN
enum { NO_MARK = -2 };

struct site {
    const struct frame *stack;
    int64_t allocations, total_bytes;
    struct holding live, at_peak;
    /* What it lost to a closing reset: the end of a context on a device that did no work after. */
    struct holding at_reset;
    uint8_t tag;      /* enum site_tag */
    uint8_t found_as; /* the category of its blocks that a census found, or TAG_NONE */
    bool is_ignored;  /* by --ignore */
    bool is_all_segments;
    uint16_t pool_number; /* 1 + the space of a pool that has had segments from it, or 0 */
};

struct mark {
    bool is_taken;
    int64_t time_ns;
    struct holding held;
    int64_t scope;         /* see process_scope */
    struct holding *sites; /* NULL if never taken, and for the peak, which each site holds */
};

/* One stretch of a timeline. The level then stays at last_bytes until the next point begins. */
struct point {
    int64_t first_ns, high_ns, high_bytes, low_bytes, last_ns, last_bytes;
};

NAMED_ARRAY(points, struct point);

/* Packed, as a large job has tens of millions. */
struct snapshot_site {
    int64_t bytes;
    int64_t blocks : 39;
    uint64_t site : 25;
};

/* What a space's larger sites held from time_ns to until_ns. */
struct snapshot {
    int64_t time_ns, until_ns, live_bytes;
    int64_t omitted_bytes; /* no site left out held more */
    size_t first, count;   /* in the space's snapshot_sites */
};

struct space {
    struct process *process;
    const char *name; /* as users write it: host, device:0, pool:torch */
    enum space_kind kind;
    int device;             /* NO_DEVICE where there is none */
    const char *pool;       /* NULL unless it is one */
    enum space_kind memory; /* its kind; for a pool, that of its segments if it has any */
    bool is_sampled;
    bool is_selected; /* by --space */
    bool is_unmapped; /* it has a pool's blocks while their memory is unmapped */
    int64_t reserved_bytes, reserved_peak_bytes; /* of a pool; they may be unknown */
    struct holding live;
    int64_t total_bytes, allocations, frees;
    struct mark marks[MARK_COUNT]; /* the peak is marks[MARK_PEAK] */
    ARRAY(struct site) sites;
    struct points timeline;
    ARRAY(struct snapshot) snapshots;
    ARRAY(struct snapshot_site) snapshot_sites;
    /* Of pool:torch, by mark and then at the end; each may be NULL. Read them through a reading. */
    const struct tensor_table *tensors[MARK_COUNT + 1];
    bool has_had_census;
    unsigned found_categories; /* bit 1 << category, by any census */
};

/* It has every figure of its record, so that a new one needs no line here. */
struct device {
    int ordinal;      /* the process's own; use it, not the record's `device` */
    bool is_selected; /* by --space */
#define OPTIONAL_TEXT(name) const char *name; /* NULL if unknown */
    DEVICE_FIELDS(CAPTURE_INT_MEMBER, OPTIONAL_TEXT)
#undef OPTIONAL_TEXT
    struct points footprint; /* read it through analysis/gpus.h */
};

struct context {
    int64_t device;
    bool is_primary;
    int64_t created_ns, destroyed_ns, bytes;
    const struct frame *stack;
};

struct oom_block {
    int64_t space; /* see process_space */
    uint64_t address;
    int64_t bytes, allocated_ns;
    const struct frame *stack;
};

struct oom {
    int64_t id, time_ns, thread, scope;
    enum space_kind kind;
    int device;
    const char *pool, *call;   /* NULL where there is none */
    const char *shape, *dtype; /* of the tensor that was asked for; likewise */
    uint64_t requested_bytes;
    int64_t live_bytes, free_bytes, reserved_bytes, largest_gap_bytes;
    bool is_recovered;
    bool is_selected; /* by --space and --scope */
    int mark;         /* what every space held then; NO_MARK if a later one took it over */
    const struct frame *stack;
    ARRAY(struct oom_block) largest_blocks;
    ARRAY(struct survivor) survivors; /* the worst first */
};

struct error {
    enum error_kind kind;
    int64_t count, time_ns, address, bytes, block_address, block_bytes;
    const char *call;
    const struct frame *stack, *allocation_stack, *free_stack;
};

struct kernel {
    const char *name; /* mangled; NULL if unknown */
    int64_t launches, grid[3], block[3], shared_bytes, timed_launches, total_ns;
};

struct scope_usage {
    const char *space;
    int64_t peak_bytes, peak_increase_bytes, delta_bytes;
    bool is_selected; /* by --space */
};

/* All the scopes with one nested path. */
struct scope {
    const char *label;
    const char *path; /* step/backward */
    int64_t parent;
    int depth; /* 0 without a parent */
    int64_t count, total_ns;
    int64_t open_since_ns, open_thread; /* UNKNOWN unless one is open at the last update */
    bool is_selected;                   /* by --scope */
    ARRAY(struct scope_usage) usage;
};

struct scope_span {
    int64_t scope, thread, start_ns, end_ns;
};

struct session_survivors {
    uint32_t site;
    struct holding held;
};

struct session_space {
    int64_t space; /* see process_space */
    int64_t start_bytes, mean_lifetime_ns, short_lived_blocks;
    struct holding sizes[64]; /* by power of two */
    ARRAY(struct session_survivors) survivors;
};

/* What a session's file holds beyond an ordinary capture. */
struct session_file {
    const char *name;
    bool is_debugging, reached_time_limit;
    int64_t duration_ns, short_lived_ns;
    ARRAY(struct session_space) spaces;
};

/* One image of one process, which is one capture. */
struct process {
    struct run *run;
    const char *path; /* of the capture */
    const char *run_id, *host, *boot_id;
    ARRAY(const char *) command;
    ARRAY(const char *) settings; /* NAME=value */
    int64_t pid, parent_pid, rank, pid_namespace, start_ticks;
    bool is_root, is_fork;
    bool is_kernel; /* of Jupyter, which goes on after any error of a cell */
    /* The parent's image when this one began, and what it became by exec. NULL unless loaded. */
    const struct process *parent, *next_image;
    int64_t host_mode, events_mode, sample_bytes;
    int64_t start_realtime_ns, start_monotonic_ns; /* its own clocks */
    int64_t start_ns, last_ns;                     /* last_ns: its latest update */

    enum capture_ended ended;
    int64_t exit_status, signal;
    int64_t sender_pid;           /* the ancestor whose SIGTERM ended it, or UNKNOWN */
    const struct process *sender; /* that one, if it is loaded */
    bool is_complete;             /* it ended, and the capture holds all that it did */
    bool has_failed;              /* tracking stopped at last_ns, though the program ran on */
    unsigned unmeasured_kinds;    /* bit 1 << kind: that kind's figures miss something */
    unsigned stale;               /* bit 1 << detail: the capture lacks some of its changes */
    ARRAY(const char *) notes;

    ARRAY(struct space) spaces;
    struct resident resident;
    struct capture_probe probe;
    ARRAY(struct device) devices; /* by ordinal; one for each device that has a space */
    ARRAY(struct context) contexts;
    ARRAY(struct backing) backings;
    ARRAY(struct tensor_table) tensor_tables;
    ARRAY(struct holder_search) searches;
    struct layout layout; /* at its end; empty unless it finished its capture */
    ARRAY(struct capture_breakdown) breakdowns; /* read them through analysis/breakdown.h */
    ARRAY(struct oom) ooms;                     /* oldest first */
    ARRAY(struct error) errors;
    ARRAY(struct kernel) kernels; /* most launched first */
    struct capture_transfer transfers[TRANSFER_DIRECTION_COUNT];
    ARRAY(struct scope) scopes;
    ARRAY(struct scope_span) scope_spans;
    struct session_file *session; /* NULL unless the capture is a session's file */

    /* The event log stays in the file: see events.h. */
    int64_t events_logged, log; /* see PROGRESS_FIELDS */
    uint64_t inode, whole_bytes;
    ARRAY(const struct frame *) frames; /* by the capture's numbers; kept for `with_events` */
};

struct run {
    const char *directory, *id;
    const char *sysroot; /* "" for this machine's files */
    int64_t start_realtime_ns;
    int64_t last_ns;                   /* the latest update of any process */
    ARRAY(struct process *) processes; /* those that the filters select, oldest first */
    ARRAY(const char *) warnings;      /* each said once; the command prints them */
    bool has_unreadable_capture;       /* which makes the command's status 2 */
    bool has_missing_updates;          /* some capture is cut short or empty */
    struct stacks stacks;
    struct table cells;                       /* private to cells.c */
    struct table short_names;                 /* private to symbols/short_name.c */
    struct table opaque_stacks, opaque_pools; /* private to analysis/opaque.c */
    struct names *names;                      /* see symbols/ */
    const struct filters *filters;            /* that it was opened through; see analysis/ */
    struct strings strings;
    struct arena arena;
};

#define run_for_each_process(process, run)                                                       \
    for (struct process **process##_place = (run)->processes.items, *process;                    \
         process##_place && process##_place < (run)->processes.items + (run)->processes.count && \
         (process = *process##_place, true);                                                     \
         process##_place++)

void oom_deinit(struct oom *oom);
void process_deinit(struct process *process);
__attribute__((format(printf, 2, 3))) void run_warn(struct run *run, const char *format, ...);

/* Each gives NULL if there is none. */
const struct space *process_space(const struct process *process, int64_t id);
const struct space *process_find_space(const struct process *process, enum space_kind kind,
                                       int device, const char *pool);
const struct scope *process_scope(const struct process *process, int64_t id);
const char *process_scope_path(const struct process *process, int64_t id);
/* NULL also for one that --scope leaves out. */
const struct scope *process_selected_scope(const struct process *process, int64_t id);
/* Now or earlier. */
bool process_has_context(const struct process *process, int device);
/* The last out-of-memory that was not recovered. */
const struct oom *process_fatal_oom(const struct process *process);

/* "host, device:0", or "none". */
const char *run_space_names(struct run *run);

/* The names that JSON uses. */
const char *ended_name(enum capture_ended ended);
const char *detail_name(enum capture_detail detail);
const char *transfer_direction_name(enum transfer_direction direction);

/* The capture stops before the process did, as when it was killed, so its figures may be old. */
static inline bool process_may_be_stale(const struct process *process)
{
    return process->has_failed || (process->ended != ENDED_RUNNING && !process->is_complete);
}

static inline int64_t space_peak(const struct space *space)
{
    return space->marks[MARK_PEAK].held.bytes;
}

/* Device and managed memory, and pools but for those in pinned memory. */
static inline bool space_is_gpu(const struct space *space)
{
    return space->memory == KIND_DEVICE || space->memory == KIND_MANAGED ||
           space->memory == KIND_POOL;
}

/* A context or a graph launch can run out of memory without naming a size. */
static inline bool oom_has_size(const struct oom *oom)
{
    return oom->requested_bytes != (uint64_t)UNKNOWN;
}

static inline int64_t oom_block_age(const struct oom *oom, const struct oom_block *block)
{
    bool is_known = oom->time_ns != UNKNOWN && block->allocated_ns != UNKNOWN;
    return is_known ? oom->time_ns - block->allocated_ns : UNKNOWN;
}
