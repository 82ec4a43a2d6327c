/* Which of the process's pages are resident, and whether anyone else maps them. The thread that
 * writes the capture, outside the drain lock.
 *
 * It is read from /proc/self/pagemap, which holds the process's mmap lock for 2 MiB at a time.
 * smaps would hold it for a whole mapping, and so stall the program. */
#pragma once

#include "collector/resident/regions.h"

enum { CHUNK_WORDS = 8, CHUNK_PAGES = 64 * CHUNK_WORDS };

/* A bit for each page. */
struct page_chunk {
    uint64_t first_page;
    uint64_t unclaimed[CHUNK_WORDS], sole[CHUNK_WORDS], of_file[CHUNK_WORDS];
};

struct page_map {
    VECTOR(struct page_chunk) chunks; /* those with a resident page, in rising order */
    double common_share; /* of the common anonymous pages, those that are not the zero page */
};

/* In bytes. A page is sole if no other process maps it, and else common. */
struct resident_pages {
    int64_t sole, common;           /* anonymous */
    int64_t file_sole, file_common; /* of a file, or of shared memory */
};

/* False if it cannot be read, or there is no memory. */
bool page_map_read(struct page_map *map, const struct regions *regions);
/* Tells the zero page, which is free, from pages shared by a fork: only those are in the kernel's
 * total. Returns their bytes. Before any claim. */
int64_t page_map_calibrate(struct page_map *map, int64_t anonymous_bytes);
/* The resident pages of a range that no earlier claim has taken. */
struct resident_pages page_map_count(struct page_map *map, uint64_t start, uint64_t end);
/* The same, and takes them. */
struct resident_pages page_map_claim(struct page_map *map, uint64_t start, uint64_t end);
/* The first sole, unclaimed page that the range touches, or 0. */
uint64_t page_map_find_sole(const struct page_map *map, uint64_t start, uint64_t end);
