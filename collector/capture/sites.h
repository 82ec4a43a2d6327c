/* Chooses which of a space's changed sites go into an update. Under the drain lock.
 *
 * The capture never says that a site held more than it did, now or at a mark. So whatever the sites
 * lack of their space's totals is a plain remainder, which the command shows as one more site. A
 * site that has risen can therefore wait, while one that has fallen below its record cannot. If the
 * allowance does not pay for the true figure, it is written with a lower one, so that its next
 * small falls need no record. */
#pragma once

#include "collector/capture/update.h"
#include "collector/core/space.h"

/* 0: the record is exact. Otherwise 1 more than the number of bits in the bytes that it lacks. */
enum { RANK_COUNT = 66 };

struct written_site {
    struct holding live;
    uint64_t epoch;
};

/* What the capture says of a space's sites. Zero is empty. */
struct written_sites {
    VECTOR(struct written_site) list;
    VECTOR(uint8_t) ranks;
    uint32_t stale, by_rank[RANK_COUNT];
    size_t next_turn;
    /* During a rewrite: the sites that the new file has, and those of them that it needs again. */
    size_t copied;
    VECTOR(uint32_t) outdated;
};

/* Puts the new sites, and takes the ledger's changes. */
void put_new_sites(struct update *update, struct space *space, struct written_sites *written);
/* Spends about `bytes`: half on the sites that lack the most, and half on the others in turn. */
void put_stale_sites(struct update *update, const struct space *space,
                     struct written_sites *written, int64_t bytes);
/* Repeats what the capture says for a new file, until the buffer holds `bytes`. True once that has
 * it all. */
bool copy_sites(struct update *update, const struct space *space, struct written_sites *written,
                size_t bytes);
/* For a file that is written only once. */
void put_all_sites(struct update *update, const struct space *space);
