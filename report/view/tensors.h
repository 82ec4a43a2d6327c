/* A reading's tensors as rows, with equal layers and changing shapes folded. One thread. */
#pragma once

#include "report/base/words.h"
#include "report/view/rows.h"

/* Its strings are interned, and a number that differs among its tensors reads `*`. */
struct tensor_group {
    const char *layer, *shape, *dtype; /* each may be NULL */
    const char *summary;               /* of its sites; "" unless they were told apart */
    enum site_tag category;
    struct holding held;
};

/* Largest first. Declare it SCOPED. */
NAMED_ARRAY(tensor_groups, struct tensor_group);

/* Of the reading's table, without the sites that are ignored or hold nothing in the reading. */
struct tensor_groups reading_tensor_groups(const struct space *space, const struct reading *reading,
                                           bool by_site);

/* "[8, 512] float32" */
struct phrase shape_phrase(const char *shape, const char *dtype);
/* "300 x [8, 512] float32 activation in layers.*.attn" */
struct phrase tensor_group_phrase(const struct tensor_group *group);
struct row tensor_group_row(const struct tensor_group *group);
