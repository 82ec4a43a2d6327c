/* The kinds of memory and the tags that split a site, by the numbers that captures store.
 * Any thread. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum space_kind {
    KIND_HOST,
    KIND_MMAP,
    KIND_DEVICE,
    KIND_MANAGED,
    KIND_PINNED,
    KIND_POOL,
    KIND_SHARED
};
enum { KIND_COUNT = KIND_SHARED + 1, NO_DEVICE = -1 };

/* Blocks with one stack but different tags are different sites. */
enum site_tag {
    TAG_NONE,
    TAG_PARAMETER,
    TAG_ACTIVATION,
    TAG_GRADIENT,
    TAG_OPTIMIZER,
    TAG_OTHER,
    TAG_ESTIMATED, /* the driver reports no size for these blocks */
    TAG_POOLED,    /* they come from a pool of the driver's: stream-ordered, or a graph's */
    TAG_TEMPORARY, /* a category that only reports give */
    TAG_COUNT
};

/* What a user means by `host`, `device`, `device:0`, `pool` or `pool:torch`. */
struct space_pattern {
    enum space_kind kind;
    int device;       /* NO_DEVICE: every device */
    const char *pool; /* points into the parsed text; NULL: every pool */
};

/* The kinds that the setting HOST is about. */
static inline bool kind_is_of_host(enum space_kind kind)
{
    return kind == KIND_HOST || kind == KIND_MMAP || kind == KIND_SHARED;
}

const char *space_kind_name(enum space_kind kind);
/* NULL for a tag that is no category. */
const char *site_tag_category(enum site_tag tag);
bool space_pattern_parse(const char *text, struct space_pattern *pattern);
bool space_pattern_matches(const struct space_pattern *pattern, enum space_kind kind, int device,
                           const char *pool);
