/* What a pool's blocks are for: parameter, activation, gradient, optimizer, temporary or other. One
 * thread. */
#pragma once

#include "report/analysis/moment.h"

enum { CATEGORY_COUNT = 6 };
/* In the order in which they are shown. */
extern const enum site_tag categories_in_order[CATEGORY_COUNT];

struct categories {
    int64_t bytes[TAG_COUNT];
    unsigned inferred; /* bit 1 << category: some of it was told by its stack alone */
    bool are_known;    /* false if no site has one */
};

/* For the others, the program gives the categories. */
bool space_has_tensors(const struct space *space);
/* TAG_NONE for a site that has no category. Single blocks of it may differ. */
enum site_tag site_category(const struct space *space, const struct site *site);
enum site_tag tensor_category(const struct space *space, const struct tensor *tensor);
/* Sites with no category count as other. */
struct categories reading_categories(const struct space *space, const struct reading *reading);
