/* What the kernel says of the memory that a process may use: its cgroup, of version 1 or 2, and the
 * machine. A figure that cannot be read is CAPTURE_UNKNOWN. One thread at a time. */
#pragma once

#include <stdint.h>

enum { CGROUP_PATH_BYTES = 512 };

struct cgroup {
    int version;                    /* 0 where there is none */
    char folder[CGROUP_PATH_BYTES]; /* of the one with the lowest limit, or else our own */
    /* The file that counts the kills for memory: our own cgroup's, or else the machine's. */
    char kills_path[CGROUP_PATH_BYTES];
    int64_t limit_bytes, machine_bytes; /* a limit above the machine's memory is none */
};

struct cgroup_charge {
    int64_t bytes, cache_bytes, shared_bytes;
};

void cgroup_find(struct cgroup *cgroup);
struct cgroup_charge cgroup_charge(const struct cgroup *cgroup);
/* The path may come from a capture, so no file is read but those that cgroup_find could name. */
int64_t cgroup_kills(const char *kills_path);

/* The number after `key` at the start of a line of a kernel's file. */
int64_t kernel_figure(const char *text, const char *key);
