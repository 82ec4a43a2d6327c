/* Each page goes to the first that claims it: the profiler, the process's own blocks, the blocks of
 * its ancestors, and last the mapping that it lies in. */
#include "collector/resident/survey.h"

#include "collector/base/page_list.h"
#include "collector/resident/copies.h"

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

static void claim_blocks(struct survey *survey, struct surveyor *surveyor)
{
    vector_for_each (range, &surveyor->ranges) {
        struct holder *holder = holders_of(&survey->holders, range);
        struct resident_pages found =
            page_map_claim(&surveyor->pages, range->start, range->start + range->bytes);
        /* Outside a file's mapping, what passes for a file's page is the huge zero page. */
        const struct region *region = regions_find(&surveyor->regions, range->start);
        int64_t shared = region && region->object ? found.file_sole + found.file_common : 0;
        int64_t bytes = found.sole + found.common + shared;
        if (bytes > holder->resident_bytes || !holder->resident_bytes)
            holder->is_shared = region && region->object && shared >= bytes / 2;
        holder->resident_bytes += bytes;
    }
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

/* A small block of several pages can be partly untouched too, which the samples tell. */
static void weigh_small_blocks(struct survey *survey, struct surveyor *surveyor)
{
    vector_for_each (sample, &surveyor->samples) {
        struct holder *holder = holders_of(&survey->holders, sample);
        holder->sampled_bytes += (int64_t)sample->bytes;
        if (sample->bytes < 2 * page_bytes())
            continue;
        struct resident_pages found =
            page_map_count(&surveyor->pages, sample->start, sample->start + sample->bytes);
        int64_t missing = (int64_t)sample->bytes - found.sole - found.common;
        holder->untouched_bytes += missing >= (int64_t)page_bytes() ? missing : 0;
    }
}

static double small_bytes_of(const struct holder *holder)
{
    double untouched =
        holder->sampled_bytes ? (double)holder->untouched_bytes / (double)holder->sampled_bytes : 0;
    return holder->kind == KIND_HOST
               ? (double)(holder->held_bytes - holder->placed_bytes) * (1 - untouched)
               : 0;
}

static bool spans_pages(const struct holder *holder)
{
    return (holder->held_bytes - holder->placed_bytes) / (int64_t)page_bytes() > holder->blocks;
}

/* Gives the holders of one sort their small blocks, as far as the heap has pages for them and for
 * `more_bytes`. Returns what those got. */
static int64_t give_small_blocks(struct survey *survey, struct resident_pages *heap, bool spanning,
                                 int64_t more_bytes)
{
    int64_t wanted = more_bytes;
    vector_for_each (holder, &survey->holders.list)
        wanted += spans_pages(holder) == spanning ? (int64_t)small_bytes_of(holder) : 0;
    double share = wanted ? (double)take(heap, wanted) / (double)wanted : 0;
    vector_for_each (holder, &survey->holders.list)
        if (spans_pages(holder) == spanning)
            holder->resident_bytes += (int64_t)(share * small_bytes_of(holder));
    return (int64_t)(share * (double)more_bytes);
}

/* Blocks below a page come first, since malloc's own headers touch their pages. */
static void divide_heap(struct survey *survey, const struct surveyor *surveyor,
                        struct resident_pages heap, struct small_copies small)
{
    survey->owners[OWNER_PADDING] =
        give_small_blocks(survey, &heap, false, surveyor->padding_bytes);
    give_small_blocks(survey, &heap, true, 0);
    survey->owners[OWNER_COPIED] += take(&heap, MIN(small.copied_bytes, heap.sole));
    survey->owners[OWNER_INHERITED] += take(&heap, MIN(small.inherited_bytes, heap.sole));
    enum resident_owner rest = surveyor->sees_heap ? OWNER_RETAINED : OWNER_UNDIVIDED;
    survey->owners[rest] += heap.sole;
    survey->owners[surveyor->is_fork ? OWNER_INHERITED : rest] += heap.common;
}

bool survey_finish(struct survey *survey, struct surveyor *surveyor)
{
    if (!regions_read(&surveyor->regions) || !page_map_read(&surveyor->pages, &surveyor->regions) ||
        !counters_read(&survey->counters))
        return false;
    survey->forked_bytes = page_map_calibrate(&surveyor->pages, survey->counters.anonymous_bytes);
    /* A file of any tmpfs is shared memory, whatever its path. */
    vector_for_each (range, &surveyor->ranges) {
        struct region *region =
            range->kind == KIND_SHARED ? regions_find(&surveyor->regions, range->start) : NULL;
        if (region && region->object)
            region->type = REGION_SHARED;
    }
    objects_count(&survey->objects, &surveyor->regions, &surveyor->pages);
    memset(survey->owners, 0, sizeof survey->owners);

    struct own_claim own = {&surveyor->pages, 0};
    page_list_visit(claim_own_pages, &own);
    survey->owners[OWNER_PROFILER] = own.bytes;
    claim_blocks(survey, surveyor);
    weigh_small_blocks(survey, surveyor);
    struct small_copies small = copies_claim(survey, surveyor);
    divide_heap(survey, surveyor, claim_regions(survey, surveyor), small);
    copies_bound(survey, surveyor);
    /* Its parent may have let go of those an instant ago, and still count them. */
    survey->forked_bytes = MAX(survey->forked_bytes, survey->owners[OWNER_INHERITED]);
    return true;
}
