#include "common/space_kind.h"

#include "common/units.h"

#include <limits.h>
#include <string.h>

static const char *const kind_names[KIND_COUNT] = {
    [KIND_HOST] = "host",       [KIND_MMAP] = "mmap",     [KIND_DEVICE] = "device",
    [KIND_MANAGED] = "managed", [KIND_PINNED] = "pinned", [KIND_POOL] = "pool",
    [KIND_SHARED] = "shared",
};

const char *space_kind_name(enum space_kind kind)
{
    return kind_names[kind];
}

const char *site_tag_category(enum site_tag tag)
{
    static const char *const names[TAG_COUNT] = {
        [TAG_PARAMETER] = "parameter", [TAG_ACTIVATION] = "activation",
        [TAG_GRADIENT] = "gradient",   [TAG_OPTIMIZER] = "optimizer",
        [TAG_OTHER] = "other",         [TAG_TEMPORARY] = "temporary",
    };
    return names[tag];
}

bool space_pattern_parse(const char *text, struct space_pattern *pattern)
{
    const char *colon = strchr(text, ':');
    struct word name = word_trim(text, colon ? (size_t)(colon - text) : strlen(text));
    enum space_kind kind = 0;
    while (!word_is(name, kind_names[kind]))
        if (++kind == (enum space_kind)KIND_COUNT)
            return false;

    *pattern = (struct space_pattern){.kind = kind, .device = NO_DEVICE};
    if (!colon)
        return true;
    if (kind == KIND_POOL) {
        pattern->pool = colon + 1;
        return *pattern->pool;
    }
    uint64_t device;
    if (kind != KIND_DEVICE || !parse_count(colon + 1, &device) || device > INT_MAX)
        return false;
    pattern->device = (int)device;
    return true;
}

bool space_pattern_matches(const struct space_pattern *pattern, enum space_kind kind, int device,
                           const char *pool)
{
    return pattern->kind == kind && (pattern->device == NO_DEVICE || pattern->device == device) &&
           (!pattern->pool || (pool && strcmp(pattern->pool, pool) == 0));
}
