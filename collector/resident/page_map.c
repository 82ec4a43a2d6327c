#include "collector/resident/page_map.h"

#include "collector/base/pages.h"
#include "common/system.h"

#include <fcntl.h>
#include <sys/param.h>

enum { PRESENT_BIT = 63, FILE_BIT = 61, SOLE_BIT = 56 };
enum { WINDOW_PAGES = 8 * CHUNK_PAGES, PROBE_PAGES = 64 * CHUNK_PAGES };
/* A sanitizer's shadow is larger, and would take a second to search. */
static const uint64_t LARGEST_REGION_BYTES = 1ULL << 40;

static uint64_t entries[WINDOW_PAGES];

/* One flag of 64 entries. Mostly they agree, as their OR and their AND tell. */
static uint64_t gather(const uint64_t *entry, int flag, uint64_t some, uint64_t all)
{
    if (!((some ^ all) >> flag & 1))
        return -(all >> flag & 1);
    uint64_t flags = 0;
    for (int bit = 63; bit >= 0; bit--)
        flags = flags << 1 | (entry[bit] >> flag & 1);
    return flags;
}

static bool add_chunk(struct page_map *map, uint64_t first_page, const uint64_t *entry)
{
    struct page_chunk chunk = {.first_page = first_page};
    uint64_t any = 0;
    for (int word = 0; word < CHUNK_WORDS; word++, entry += 64) {
        uint64_t some = 0, all = UINT64_MAX;
        for (int bit = 0; bit < 64; bit++) {
            some |= entry[bit];
            all &= entry[bit];
        }
        any |= chunk.unclaimed[word] = gather(entry, PRESENT_BIT, some, all);
        chunk.sole[word] = gather(entry, SOLE_BIT, some, all);
        chunk.of_file[word] = gather(entry, FILE_BIT, some, all);
    }
    if (!any)
        return true;
    return vector_push(&map->chunks, chunk);
}

/* mincore passes over untouched memory many times faster. Returns the first chunk to be read. */
static uint64_t skip_untouched(uint64_t page, uint64_t end_page)
{
    unsigned char *flags = (unsigned char *)entries;
    while (end_page - page >= CHUNK_PAGES) {
        size_t count = MIN(end_page - page, PROBE_PAGES) & -CHUNK_PAGES;
        if (SYS(mincore, page * page_bytes(), count * page_bytes(), flags) != 0)
            break;
        const unsigned char *found = memchr(flags, 1, count);
        if (found)
            return page + ((found - flags) & -CHUNK_PAGES);
        page += count;
    }
    return page;
}

/* Reads whole chunks, from *next on. */
static bool read_region(struct page_map *map, long file, const struct region *region,
                        uint64_t *next)
{
    uint64_t end_page = region->end / page_bytes();
    *next = MAX(*next, region->start / page_bytes() & -CHUNK_PAGES);
    while (*next < end_page) {
        size_t count = MIN(roundup(end_page - *next, CHUNK_PAGES), WINDOW_PAGES);
        size_t bytes = count * sizeof *entries, chunks = map->chunks.count;
        long got = SYS(pread64, file, entries, bytes, *next * sizeof *entries);
        if (got < 0)
            return false;
        memset((char *)entries + got, 0, bytes - got);
        for (size_t i = 0; i < count; i += CHUNK_PAGES)
            if (!add_chunk(map, *next + i, entries + i))
                return false;
        *next += count;
        if (chunks == map->chunks.count && !region->object && *next < end_page)
            *next = skip_untouched(*next, end_page);
    }
    return true;
}

bool page_map_read(struct page_map *map, const struct regions *regions)
{
    long file = SYS(openat, AT_FDCWD, "/proc/thread-self/pagemap", O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    map->chunks.count = 0;
    uint64_t next = 0;
    bool is_read = true;
    vector_for_each (region, regions)
        if (is_read && region->end - region->start < LARGEST_REGION_BYTES)
            is_read = read_region(map, file, region, &next);
    SYS(close, file);
    return is_read && map->chunks.count;
}

static void count_word(struct resident_pages *sum, const struct page_chunk *chunk, size_t word,
                       uint64_t pages)
{
    if (!pages)
        return;
    uint64_t sole = chunk->sole[word], of_file = chunk->of_file[word];
    int64_t size = (int64_t)page_bytes();
    sum->sole += size * __builtin_popcountl(pages & ~of_file & sole);
    sum->common += size * __builtin_popcountl(pages & ~of_file & ~sole);
    sum->file_sole += size * __builtin_popcountl(pages & of_file & sole);
    sum->file_common += size * __builtin_popcountl(pages & of_file & ~sole);
}

int64_t page_map_calibrate(struct page_map *map, int64_t anonymous_bytes)
{
    struct resident_pages all = {0};
    vector_for_each (chunk, &map->chunks)
        for (size_t word = 0; word < CHUNK_WORDS; word++)
            count_word(&all, chunk, word, chunk->unclaimed[word]);
    int64_t common = MIN(MAX(anonymous_bytes - all.sole, 0), all.common);
    map->common_share = all.common ? (double)common / (double)all.common : 0;
    return common;
}

/* The place of the first chunk that ends above the page. */
static size_t find_chunk(const struct page_map *map, uint64_t page)
{
    size_t low = 0;
    for (size_t high = map->chunks.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (map->chunks.items[middle].first_page + CHUNK_PAGES <= page)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* A page that the range only partly covers is its own if that part has the page's middle. */
static struct resident_pages visit(struct page_map *map, uint64_t start, uint64_t end, bool claims)
{
    uint64_t first = (start + page_bytes() / 2) / page_bytes();
    uint64_t stop = (end + page_bytes() / 2) / page_bytes();
    struct resident_pages sum = {0};
    for (size_t place = find_chunk(map, first); place < map->chunks.count; place++) {
        struct page_chunk *chunk = &map->chunks.items[place];
        if (chunk->first_page >= stop)
            break;
        uint64_t from = MAX(first, chunk->first_page) - chunk->first_page;
        uint64_t to = MIN(stop - chunk->first_page, CHUNK_PAGES);
        for (uint64_t count; from < to; from += count) {
            count = MIN(to - from, 64 - from % 64);
            uint64_t pages = chunk->unclaimed[from / 64] & UINT64_MAX >> (64 - count) << from % 64;
            count_word(&sum, chunk, from / 64, pages);
            chunk->unclaimed[from / 64] &= claims ? ~pages : UINT64_MAX;
        }
    }
    sum.common = (int64_t)((double)sum.common * map->common_share);
    return sum;
}

struct resident_pages page_map_count(struct page_map *map, uint64_t start, uint64_t end)
{
    return visit(map, start, end, false);
}

struct resident_pages page_map_claim(struct page_map *map, uint64_t start, uint64_t end)
{
    return visit(map, start, end, true);
}

uint64_t page_map_find_sole(const struct page_map *map, uint64_t start, uint64_t end)
{
    uint64_t page = start / page_bytes(), stop = page_round_up(end) / page_bytes();
    for (size_t place = find_chunk(map, page); place < map->chunks.count && page < stop; place++) {
        const struct page_chunk *chunk = &map->chunks.items[place];
        for (page = MAX(page, chunk->first_page); page < MIN(stop, chunk->first_page + CHUNK_PAGES);
             page = (page | 63) + 1) {
            size_t word = page % CHUNK_PAGES / 64;
            uint64_t found = (chunk->unclaimed[word] & chunk->sole[word]) >> page % 64;
            if (found)
                return page + __builtin_ctzl(found) < stop
                           ? (page + __builtin_ctzl(found)) * page_bytes()
                           : 0;
        }
    }
    return 0;
}
