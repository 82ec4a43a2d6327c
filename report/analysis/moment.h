/* What a space held at one moment, site by site. One thread. */
#pragma once

#include "report/model/model.h"

enum moment_kind {
    MOMENT_PEAK, /* each space's own */
    MOMENT_END,  /* the latest update */
    MOMENT_OOM,  /* the process's last out-of-memory that was not recovered */
    MOMENT_TIME,
};

struct moment {
    enum moment_kind kind;
    int64_t time_ns; /* for MOMENT_TIME */
};

#define AT_END ((struct moment){.kind = MOMENT_END})

/* Stands for the bytes of a reading whose sites are not on record. */
#define SMALLER_SITES "smaller sites"

/* Declare it SCOPED. */
struct reading {
    struct holding *sites; /* by the site's place in its space; NULL if the moment is unknown */
    /* For MOMENT_TIME this is the nearest instant on record, unless the event log gives the very
     * one. Show it. */
    int64_t time_ns;
    int64_t bytes;
    /* Above 0 when only the larger sites are on record: any that reads 0 may have held this much.
     */
    int64_t omitted_bytes;
    const char *scope; /* the path that was open; NULL if none or unknown */
    /* May be NULL. In a process that did not finish its capture, it may be of an earlier instant.
     */
    const struct tensor_table *tensors;
};

static inline bool reading_lists_its_tensors(const struct reading *reading)
{
    return reading->tensors && reading->tensors->bytes == reading->bytes;
}

bool moment_parse(const char *text, struct moment *moment);
/* "peak", "end", "oom" or "time". */
const char *moment_name(struct moment moment);
/* When a moment is for a space: UNKNOWN if it never came, and INT64_MAX for the end. */
int64_t space_moment_ns(const struct space *space, struct moment moment);

struct reading space_read(const struct space *space, struct moment moment);
struct reading space_read_mark(const struct space *space, enum mark_id mark);
/* Each site's change from `since_ns` to `until`. Where the start's figure is not on record, the
 * change is the least that it can be. time_ns is the start that was used. */
struct reading space_read_change(const struct space *space, int64_t since_ns, struct moment until);
/* What the program never freed: what is live at the end, and what a closing reset took. */
struct reading space_read_unfreed(const struct space *space);
/* Gives a known reading back what a closing reset took. */
void reading_undo_resets(const struct space *space, struct reading *reading);
/* Each site's total bytes and allocations, in the shape of a reading. */
struct reading space_read_totals(const struct space *space);
/* What each site allocated inside the selected scopes, from `since_ns` to `until`. Unknown unless
 * the event log is whole. */
struct reading space_read_scopes(const struct space *space, int64_t since_ns, struct moment until);
/* What the sites that --ignore leaves out contribute. */
int64_t reading_ignored_bytes(const struct space *space, const struct reading *reading);

/* A site that reads 0 where the smaller ones are not on record may have held something. */
static inline struct holding holding_if_known(struct holding held, int64_t omitted_bytes)
{
    return held.bytes || !omitted_bytes ? held : (struct holding){UNKNOWN, UNKNOWN};
}
