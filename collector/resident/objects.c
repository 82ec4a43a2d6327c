#include "collector/resident/objects.h"

#include "collector/base/pages.h"

#include <stdlib.h>

void objects_count(struct objects *objects, const struct regions *regions, struct page_map *pages)
{
    memset(objects, 0, sizeof *objects);
    vector_for_each (region, regions) {
        if (!region->object)
            continue;
        struct object_pages *buckets =
            region->type == REGION_SHARED ? objects->segments : objects->files;
        struct object_pages *bucket =
            &buckets[(region->object ^ region->object >> 32) % OBJECT_BUCKETS];
        struct resident_pages found = page_map_count(pages, region->start, region->end);
        bucket->sole += found.file_sole / page_bytes();
        bucket->common += found.file_common / page_bytes();
    }
}

static int64_t difference(struct object_pages a, struct object_pages b)
{
    return llabs((int64_t)a.sole - b.sole) + llabs((int64_t)a.common - b.common);
}

int64_t objects_difference(const struct objects *a, const struct objects *b)
{
    int64_t pages = 0;
    for (int i = 0; i < OBJECT_BUCKETS; i++)
        pages += difference(a->files[i], b->files[i]) + difference(a->segments[i], b->segments[i]);
    return pages * (int64_t)page_bytes();
}
