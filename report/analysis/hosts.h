/* What a job's processes had resident together on each host, with each page counted once.
 * One thread. */
#pragma once

#include "report/model/model.h"

struct host {
    const char *name;
    ARRAY(const struct process *) processes; /* those whose resident memory is known */
    int64_t limit_bytes, machine_bytes;      /* each may be unknown */
    int64_t peak_time_ns;
    bool lacks_processes, may_be_stale;
};

struct hosts {
    struct host *items;
    size_t count, capacity;
};

/* Declare it SCOPED_HOSTS. It has no host of which nothing is known. */
struct hosts run_hosts(const struct run *run);
void hosts_deinit(struct hosts *hosts);
#define SCOPED_HOSTS __attribute__((cleanup(hosts_deinit)))
/* NULL if nothing is known of the process's host. */
const struct host *hosts_find(const struct hosts *hosts, const struct process *process);

/* The job at one instant. Its account has no sites. */
struct tenancy {
    struct account account;
    int64_t processes, copiers; /* alive then; and those of them that had copied pages */
};

struct tenancy host_at(const struct host *host, int64_t time_ns);
/* The last moment at which any of its processes was known to be alive. */
int64_t host_last_ns(const struct host *host);
/* NULL unless the process was alive then. */
const struct account *process_account_at(const struct process *process, int64_t time_ns);
/* Gives an account of host_at the sites of its processes. Free them. */
void host_add_sites(const struct host *host, struct account *account);
