#include "collector/resident/copies.h"

#include "collector/base/pages.h"
#include "common/system.h"
#include "common/text.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/param.h>

/* One look at the ancestor serves this many samples. */
enum { SAMPLES_PER_LOOK = 32 };

/* If it has freed the page, or has ended, ours is no copy but the only one. `file` is its pagemap,
 * or the reason why that could not be opened. */
static bool ancestor_has(long file, uint64_t address)
{
    uint64_t entry = 0;
    if (file < 0)
        return file != -ENOENT && file != -ESRCH;
    SYS(pread64, file, &entry, sizeof entry, address / page_bytes() * sizeof entry);
    return entry >> 62; /* resident, or swapped */
}

static void claim_block(struct survey *survey, struct page_map *pages, long file,
                        const struct host_range *range, struct holder *copy)
{
    uint64_t sole_page =
        page_map_find_sole(pages, range->start + page_bytes(), range->start + range->bytes);
    struct resident_pages found = page_map_claim(pages, range->start, range->start + range->bytes);
    int64_t copied = found.sole && ancestor_has(file, sole_page ?: range->start) ? found.sole : 0;
    survey->owners[OWNER_COPIED] += copied;
    survey->owners[OWNER_INHERITED] += found.common + found.sole - copied;
    /* Shared memory is never copied, but a worker may be the only one to have touched it. */
    copy->is_shared |= found.file_sole > found.sole;
    copy->resident_bytes += copy->is_shared ? found.file_sole : copied;
}

static void claim_estate(struct survey *survey, struct page_map *pages, long file,
                         const struct estate *estate, struct small_copies *small)
{
    size_t first = survey->copies.count, sole_samples = 0;
    if (!vector_reserve(&survey->copies, first + estate->site_count))
        return;
    for (const struct estate_site *site = estate->sites; site < estate->sites + estate->site_count;
         site++)
        vector_push(&survey->copies,
                    (struct holder){site->kind, .stack = site->stack,
                                    .held_bytes = site->held_bytes, .blocks = site->blocks});
    bool is_kept = true;
    for (size_t i = 0; i < estate->range_count + estate->sample_count; i++) {
        const struct host_range *range = &estate->ranges[i];
        struct holder *copy = &survey->copies.items[first + range->site];
        uint64_t middle = range->start + range->bytes / 2;
        if (i < estate->range_count) {
            claim_block(survey, pages, file, range, copy);
        } else if (page_map_find_sole(pages, middle, middle + 1)) {
            is_kept = sole_samples++ % SAMPLES_PER_LOOK ? is_kept : ancestor_has(file, middle);
            int64_t bytes = estate->sites[range->site].sample_bytes;
            copy->resident_bytes += is_kept ? bytes : 0;
            *(is_kept ? &small->copied_bytes : &small->inherited_bytes) += bytes;
        }
    }
}

struct small_copies copies_claim(struct survey *survey, struct surveyor *surveyor)
{
    struct small_copies small = {0};
    survey->copies.count = 0;
    for (const struct estate *estate = surveyor->estate; estate; estate = estate->older) {
        TEXT_BUFFER(path, 32);
        text_format(&path, "/proc/%d/pagemap", estate->pid);
        long file = SYS(openat, AT_FDCWD, path.bytes, O_RDONLY | O_CLOEXEC);
        claim_estate(survey, &surveyor->pages, file, estate, &small);
        if (file >= 0)
            SYS(close, file);
    }
    return small;
}

/* A page is also sole if it was first touched here, or if the parent rewrote it. But each copy
 * takes a fault, and the place of a page that was common. */
void copies_bound(struct survey *survey, const struct surveyor *surveyor)
{
    int64_t most = MIN(survey->counters.faulted_bytes,
                       MAX(surveyor->inherited_bytes - survey->forked_bytes, 0));
    int64_t copied = MIN(survey->owners[OWNER_COPIED], most), listed = 0;
    survey->owners[OWNER_INHERITED] += survey->owners[OWNER_COPIED] - copied;
    survey->owners[OWNER_COPIED] = copied;
    vector_for_each (copy, &survey->copies)
        listed += copy->is_shared ? 0 : copy->resident_bytes;
    if (listed > copied)
        vector_for_each (copy, &survey->copies)
            if (!copy->is_shared)
                copy->resident_bytes =
                    (int64_t)((double)copy->resident_bytes * (double)copied / (double)listed);
}
