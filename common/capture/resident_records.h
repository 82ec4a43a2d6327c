/* The records of resident memory, and of the limit that it counts against. See records.h. */
#pragma once

// clang-format off
#define RESIDENT_RECORDS(X) \
    X(18, ACCOUNT, account) \
    X(19, ACCOUNT_OWNER, account_owner) \
    X(20, ACCOUNT_SITE, account_site) \
    X(21, ACCOUNT_OBJECT, account_object) \
    X(22, HOST_LIMIT, host_limit) \
    X(23, OOM_KILL, oom_kill)

/* A process's resident memory at one instant. Key: slot, except in the history, where one holds
 * until the next, and replaces those from time_ns on. The next three records belong to it. */
#define ACCOUNT_FIELDS(INT, TEXT) \
    INT(slot)               /* enum account_slot */ \
    INT(time_ns) \
    INT(bytes)              /* the sum of its owners */ \
    INT(anonymous_bytes) \
    INT(forked_bytes)       /* the part of those that a parent or child maps too */ \
    INT(surveyed_ns)        /* when the pages were last looked at; may be unknown */ \
    INT(is_estimated)       /* much has changed since then */ \
    INT(is_merged)          /* it stands for several, as the largest of them */ \
    INT(charge_bytes)       /* the cgroup's; this and the next two may be unknown */ \
    INT(cache_bytes)        /* the part of that which is cached files */ \
    INT(shared_bytes)       /* and the part which is shared memory, mapped or not */

#define ACCOUNT_OWNER_FIELDS(INT, TEXT) \
    INT(owner)              /* enum resident_owner */ \
    INT(bytes)

/* One of the larger sites. In a forked child it may be a site of an ancestor. */
#define ACCOUNT_SITE_FIELDS(INT, TEXT) \
    INT(owner) \
    INT(kind)               /* enum space_kind */ \
    INT(stack) \
    INT(bytes)              /* resident */ \
    INT(held_bytes) \
    INT(blocks)

/* The mapped files, or segments, that have one key, so that a job counts them once. */
#define ACCOUNT_OBJECT_FIELDS(INT, TEXT) \
    INT(key)                /* the same in every process of one host */ \
    INT(owner) \
    INT(sole_bytes)         /* in pages that no other process maps */ \
    INT(common_bytes)

/* The last one counts. Each number may be unknown. */
#define HOST_LIMIT_FIELDS(INT, TEXT) \
    INT(limit_bytes)        /* the lowest of the cgroup and its ancestors */ \
    INT(machine_bytes) \
    INT(kills)              /* processes killed for memory so far, by the count in this file: */ \
    TEXT(kills_path)

/* That count was seen to have risen. Key: kills. */
#define OOM_KILL_FIELDS(INT, TEXT) \
    INT(time_ns) \
    INT(kills_before) \
    INT(kills)

/* X(NAME, the name that users see) */
#define OWNERS(X) \
    X(HEAP, "live heap") \
    X(PADDING, "malloc's headers and padding") \
    X(RETAINED, "freed heap that malloc retains") \
    X(UNDIVIDED, "heap, live or freed") \
    X(MAPPINGS, "mappings") \
    X(SHARED, "shared memory") \
    X(PINNED, "pinned") \
    X(COPIED, "copied since the fork") \
    X(INHERITED, "inherited from the parent") \
    X(FILES, "code and files") \
    X(STATIC, "static data") \
    X(STACKS, "stacks") \
    X(PROFILER, "gpumemtrace") \
    X(UNEXPLAINED, "unexplained")

enum resident_owner {
#define X(NAME, name) OWNER_##NAME,
    OWNERS(X)
#undef X
    OWNER_COUNT
};
// clang-format on

enum account_slot { ACCOUNT_PEAK, ACCOUNT_LATEST, ACCOUNT_HISTORY };
