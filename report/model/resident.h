/* The model of a process's resident memory; see ACCOUNT_FIELDS. Part of model.h. */
#pragma once

#include "common/capture/format.h"
#include "common/space_kind.h"
#include "report/model/stacks.h"

struct account_site {
    enum resident_owner owner;
    enum space_kind kind;
    const struct frame *stack;
    int64_t bytes, held_bytes, blocks;
    bool is_ignored; /* by --ignore */
};

/* Of a process, or of a job on one host. `bytes` is 0 where there is none. */
struct account {
    ACCOUNT_FIELDS(CAPTURE_INT_MEMBER, CAPTURE_TEXT_MEMBER)
    int64_t owners[OWNER_COUNT];
    ARRAY(struct account_site) sites;  /* none in the history */
    size_t first_object, object_count; /* only there */
};

struct resident {
    struct account peak, latest;
    ARRAY(struct account) history;
    ARRAY(struct capture_account_object) objects;

    int64_t limit_bytes, machine_bytes, kills, kills_at_death; /* each may be unknown */
    const char *kills_path;                                    /* may be NULL */
    ARRAY(struct capture_oom_kill) kills_seen;
    int64_t alive_ns; /* if it was killed, it is taken to have lived until then; else 0 */
    enum memory_kill {
        KILL_NOT_FOR_MEMORY,
        KILL_FOR_MEMORY,
        KILL_UNWITNESSED, /* it was killed near its limit, and the kernel's count is lost */
    } kill;
};

const char *owner_name(enum resident_owner owner);
/* The one that holds at that time; NULL before the first. */
const struct account *resident_at(const struct resident *resident, int64_t time_ns);
/* Without the pages that it may share with others, and without the profiler's. */
int64_t account_own_bytes(const struct account *account);
/* The cgroup's charge less the cached files, which the kernel drops before it kills. */
int64_t account_firm_charge(const struct account *account);
void resident_deinit(struct resident *resident);
