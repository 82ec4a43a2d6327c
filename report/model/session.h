/* What a session's file holds beyond an ordinary capture. One thread. */
#pragma once

#include "report/model/model.h"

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

struct session_file {
    const char *name;
    bool is_debugging, reached_time_limit;
    int64_t duration_ns, short_lived_ns;
    ARRAY(struct session_space) spaces;
};

/* `session` may be NULL. */
void session_file_free(struct session_file *session);
