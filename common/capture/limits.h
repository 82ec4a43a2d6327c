/* What one capture may hold. The library stays within each limit, and the command refuses a capture
 * that is past one. docs/capture-format.md lists them. Any thread. */
#pragma once

#include <stdint.h>

enum {
    MAX_CHUNK_BYTES = 1 << 30,
    MAX_TEXT_BYTES = 1 << 20,
    MAX_COMMAND_BYTES = 8 << 20,
    MAX_STACK_FRAMES = 4096,
    MAX_FRAMES = 1 << 26,
    MAX_SITES = 1 << 24, /* in one space */
    MAX_SPACES = 1 << 13,
    MAX_CAPTURE_DEVICES = 1 << 10,
    MAX_ACCOUNT_ITEMS = 1 << 12, /* the sites, or the objects, of one account */
    MAX_NOTES = 1 << 12,
    MAX_ITEMS = 1 << 22, /* of each other kind: modules, kernels, scopes, errors, points... */
    MAX_SCOPE_PATH_BYTES = 1024, /* a longer path loses its outer labels */
};

/* Sizes and times, so that sums of them cannot overflow: 4 EiB, or 146 years. */
#define MAX_FIGURE (INT64_C(1) << 62)
/* A process's resident memory, which is summed over a job: 64 TiB. */
#define MAX_RESIDENT_BYTES (INT64_C(1) << 46)
