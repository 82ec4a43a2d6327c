/* Each page goes to the first that claims it: the profiler, the process's own blocks, the blocks of
 * its ancestors, and last the mapping that it lies in. */
#include "collector/resident/survey.h"

#include "collector/base/page_list.h"

#include <sys/param.h>

enum { SAMPLED_GROUPS = 256 };

void survey_begin(struct survey *survey, struct surveyor *surveyor)
{
    const struct tracked *tracked = &surveyor->tracked;
    survey->held_bytes = tracked_bytes(tracked);
    holders_list(&survey->holders, tracked, 0);
    holders_place(&survey->holders, tracked, &surveyor->ranges);
    surveyor->samples.count = 0;
    host_blocks_sample_small(tracked->host, SAMPLED_GROUPS, &surveyor->samples);
    surveyor->padding_bytes = (int64_t)tracked->host->padding_bytes;
    surveyor->sees_heap = tracked->core->settings->host != HOST_OFF;
    vector_for_each (note, &tracked->core->notes)
        surveyor->sees_heap &= !(note->unmeasured_kinds & 1 << KIND_HOST);
}

struct own_claim {
    struct page_map *pages;
    int64_t bytes;
};

static void claim_own_pages(struct own_pages own, void *context)
{
    struct own_claim *claim = context;
    struct resident_pages found = page_map_claim(claim->pages, own.start, own.end);
    claim->bytes += found.sole + found.common;
}

static struct resident_pages claim_range(struct surveyor *surveyor, const struct host_range *range)
{
    return page_map_claim(&surveyor->pages, range->start, range->start + range->bytes);
}

static void claim_blocks(struct survey *survey, struct surveyor *surveyor)
{
    vector_for_each (range, &surveyor->ranges) {
        struct holder *holder = holders_of(&survey->holders, range);
        struct resident_pages found = claim_range(surveyor, range);
        /* Outside a file's mapping, what passes for a file's page is the huge zero page. */
        const struct region *region = regions_find(&surveyor->regions, range->start);
        int64_t shared = region && region->object ? found.file_sole + found.file_common : 0;
        int64_t bytes = found.sole + found.common + shared;
        if (bytes > holder->resident_bytes || !holder->resident_bytes)
            holder->is_shared = region && region->object && shared >= bytes / 2;
        holder->resident_bytes += bytes;
    }
}

/* Returns the bytes copied of small blocks, whose pages are left to be claimed with the heap. */
static int64_t claim_estate(struct survey *survey, struct surveyor *surveyor,
                            const struct estate *estate)
{
    size_t first = survey->copies.count;
    if (!vector_reserve(&survey->copies, first + estate->site_count))
        return 0;
    for (const struct estate_site *site = estate->sites; site < estate->sites + estate->site_count;
         site++)
        vector_push(&survey->copies,
                    (struct holder){site->kind, .stack = site->stack,
                                    .held_bytes = site->held_bytes, .blocks = site->blocks});
    int64_t small_bytes = 0;
    for (size_t i = 0; i < estate->range_count + estate->sample_count; i++) {
        const struct host_range *range = &estate->ranges[i];
        struct holder *copy = &survey->copies.items[first + range->site];
        if (i < estate->range_count) {
            struct resident_pages found = claim_range(surveyor, range);
            copy->resident_bytes += found.sole;
            survey->owners[OWNER_COPIED] += found.sole;
            survey->owners[OWNER_INHERITED] += found.common;
        } else if (page_map_is_sole(&surveyor->pages, range->start + range->bytes / 2)) {
            copy->resident_bytes += estate->sites[range->site].sample_bytes;
            small_bytes += estate->sites[range->site].sample_bytes;
        }
    }
    return small_bytes;
}

/* Returns the heap's pages. Whatever the allocator, a mapping that holds small blocks is heap. */
static struct resident_pages claim_regions(struct survey *survey, struct surveyor *surveyor)
{
    static const enum resident_owner owners[] = {
        [REGION_ANONYMOUS] = OWNER_UNEXPLAINED, [REGION_STACK] = OWNER_STACKS,
        [REGION_STATIC] = OWNER_STATIC,         [REGION_FILE] = OWNER_STATIC,
        [REGION_SHARED] = OWNER_UNEXPLAINED,
    };
    vector_for_each (sample, &surveyor->samples) {
        struct region *region = regions_find(&surveyor->regions, sample->start);
        if (region)
            region->type = REGION_HEAP;
    }
    struct resident_pages heap = {0};
    vector_for_each (region, &surveyor->regions) {
        struct resident_pages found = page_map_claim(&surveyor->pages, region->start, region->end);
        if (region->type == REGION_HEAP) {
            heap.sole += found.sole;
            heap.common += found.common;
        } else {
            survey->owners[owners[region->type]] += found.sole;
            survey->owners[surveyor->is_fork ? OWNER_INHERITED : owners[region->type]] +=
                found.common;
        }
    }
    return heap;
}

/* Takes sole pages first. */
static int64_t take(struct resident_pages *heap, int64_t wanted)
{
    int64_t sole = MIN(wanted, heap->sole), common = MIN(wanted - sole, heap->common);
    heap->sole -= sole;
    heap->common -= common;
    return sole + common;
}

/* Small blocks count as resident, as far as the heap has pages for them. */
static void divide_heap(struct survey *survey, const struct surveyor *surveyor,
                        struct resident_pages heap, int64_t copied_bytes)
{
    int64_t small_bytes = 0;
    vector_for_each (holder, &survey->holders.list)
        small_bytes += holder->kind == KIND_HOST ? holder->held_bytes - holder->placed_bytes : 0;
    int64_t wanted = small_bytes + surveyor->padding_bytes;
    double share = wanted ? (double)take(&heap, wanted) / (double)wanted : 0;
    vector_for_each (holder, &survey->holders.list)
        if (holder->kind == KIND_HOST)
            holder->resident_bytes +=
                (int64_t)(share * (double)(holder->held_bytes - holder->placed_bytes));
    survey->owners[OWNER_PADDING] = (int64_t)(share * (double)surveyor->padding_bytes);
    survey->owners[OWNER_COPIED] += take(&heap, MIN(copied_bytes, heap.sole));
    enum resident_owner rest = surveyor->sees_heap ? OWNER_RETAINED : OWNER_UNDIVIDED;
    survey->owners[rest] += heap.sole;
    survey->owners[surveyor->is_fork ? OWNER_INHERITED : rest] += heap.common;
}

/* A page also becomes sole when the parent frees it or ends, or if it was first touched here. But
 * each copy takes a fault, and the place of a page that was common. */
static void bound_copies(struct survey *survey, const struct surveyor *surveyor)
{
    int64_t most = MIN(survey->counters.faulted_bytes,
                       MAX(surveyor->inherited_bytes - survey->forked_bytes, 0));
    int64_t copied = MIN(survey->owners[OWNER_COPIED], most), listed = 0;
    survey->owners[OWNER_INHERITED] += survey->owners[OWNER_COPIED] - copied;
    survey->owners[OWNER_COPIED] = copied;
    vector_for_each (copy, &survey->copies)
        listed += copy->resident_bytes;
    if (listed > copied)
        vector_for_each (copy, &survey->copies)
            copy->resident_bytes =
                (int64_t)((double)copy->resident_bytes * (double)copied / (double)listed);
}

bool survey_finish(struct survey *survey, struct surveyor *surveyor)
{
    if (!regions_read(&surveyor->regions) || !page_map_read(&surveyor->pages, &surveyor->regions) ||
        !counters_read(&survey->counters))
        return false;
    survey->forked_bytes = page_map_calibrate(&surveyor->pages, survey->counters.anonymous_bytes);
    if (!objects_list(&survey->objects, &surveyor->regions, &surveyor->pages))
        return false;
    memset(survey->owners, 0, sizeof survey->owners);
    survey->copies.count = 0;

    struct own_claim own = {&surveyor->pages, 0};
    page_list_visit(claim_own_pages, &own);
    survey->owners[OWNER_PROFILER] = own.bytes;
    claim_blocks(survey, surveyor);
    int64_t copied_bytes = 0;
    for (const struct estate *estate = surveyor->estate; estate; estate = estate->older)
        copied_bytes += claim_estate(survey, surveyor, estate);
    divide_heap(survey, surveyor, claim_regions(survey, surveyor), copied_bytes);
    bound_copies(survey, surveyor);
    /* Its parent may have let go of those an instant ago, and still count them. */
    survey->forked_bytes = MAX(survey->forked_bytes, survey->owners[OWNER_INHERITED]);
    return true;
}
