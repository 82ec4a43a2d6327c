/* A space: one ledger with its timeline and history. Every change to a ledger goes through here, so
 * that peaks, marks and the event log follow. Under the drain lock. */
#pragma once

#include "collector/core/history.h"
#include "collector/core/ledger.h"
#include "collector/core/timeline.h"

struct collector;

/* The sum of the spaces that differ only in their device: `device`, or `pool:torch`. */
struct space_sum {
    uint64_t live_bytes, peak_bytes;
    uint64_t high_bytes; /* the highest level since scopes last reset it */
};

struct space {
    struct ledger ledger;
    uint64_t high_bytes; /* the highest level since scopes last reset it */
    struct timeline timeline;
    struct history history;
    struct space_sum *sum; /* NULL for a kind that has no devices */
    struct space_sum own_sum;
    uint32_t id;
    enum space_kind kind;
    int device;
    char *pool; /* NULL unless it is one */
    bool is_sampled;
    bool is_observed; /* its changes go to collector_observe */
};

/* A block, or part of one, entering or leaving a space. */
struct change {
    uint64_t address;
    struct holding amount;
    uint32_t site;
    uint32_t stack; /* of the call that made the change */
};

/* NULL if the process has not used it. `pool` is NULL for the other kinds. */
struct space *space_find(const struct collector *collector, enum space_kind kind, int device,
                         const char *pool);
/* Finds or adds a space. Spaces never move. */
struct space *space_get(struct collector *collector, enum space_kind kind, int device,
                        const char *pool);
void spaces_deinit(struct collector *collector);

/* Each returns true if the space reached a new peak. */
bool space_alloc(struct collector *collector, struct space *space, struct change change);
bool space_restore(struct collector *collector, struct space *space, struct change change);
void space_free(struct collector *collector, struct space *space, struct change change);

/* Takes one mark in every space, now. */
void spaces_take_mark(struct collector *collector, enum mark_id mark);
