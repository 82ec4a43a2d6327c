/* Resident memory by owner and by site, at one instant: the kernel's totals then, divided as a
 * survey found them and corrected by what the ledgers have done since. Under the drain lock. */
#pragma once

#include "collector/resident/survey.h"

struct account {
    struct capture_account figures;
    int64_t owners[OWNER_COUNT]; /* they add up to figures.bytes */
    struct objects objects;
};

/* Zero is empty. */
struct detailed_account {
    struct account account;
    VECTOR(struct capture_account_site) sites; /* `stack` is a frame of frames.h */
    bool is_changed;
};

/* `holders` is what was held at that instant; it gets their resident bytes. */
void account_make(struct detailed_account *made, const struct survey *survey,
                  const struct counters *counters, struct holders *holders);
