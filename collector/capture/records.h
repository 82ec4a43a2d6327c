/* Puts the records of each part of the collector, as far as the update's extent asks. Under the
 * drain lock. */
#pragma once

#include "collector/capture/sites.h"
#include "collector/capture/stacks.h"
#include "collector/gpu/tally.h"
#include "collector/intervals/scopes.h"
#include "collector/resident/resident.h"
#include "collector/tensors/searches.h"

struct written_space {
    struct written_sites sites;
    uint64_t epoch;
    /* By their until_ns: the capture has every snapshot up to the first, and some up to the second;
     * the new file of a rewrite has them up to the third. */
    uint64_t unbroken_ns, latest_ns, copied_ns;
};

struct written_log {
    uint64_t next;  /* the earlier events were written or passed over */
    int64_t number; /* rises when the log is written afresh */
    bool has_gap;
};

/* What a capture has, where the collector's own records do not say. Zero is nothing. */
struct written {
    VECTOR(struct written_space) spaces;
    size_t notes, cells, layers, first_space;
    struct turns paths, errors, kernels;
    struct written_log log;
};

void put_spaces(struct update *update, const struct core *core, struct written *written);
/* Repeats the capture's sites and snapshots for a new file, until the buffer holds about `bytes`.
 * True once that has them all. */
bool copy_spaces(struct update *update, const struct core *core, struct written *written,
                 size_t bytes);
void put_timelines(struct update *update, const struct core *core);
void forget_copied_spaces(struct written *written);
void put_window_space(struct update *update, const struct space *space);

/* Adds chunks with at most `most` events. Returns how many more could be written now. */
uint64_t put_events(struct update *update, struct event_log *log, struct written_log *written,
                    uint64_t most);
void put_scopes(struct update *update, struct scopes *scopes, struct written *written);
void put_gpu(struct update *update, struct gpu *gpu, struct written *written);
void put_pools(struct update *update, struct pools *pools);
void put_layout(struct update *update, const struct pools *pools);
void put_tensors(struct update *update, struct tensors *tensors, struct searches *searches,
                 struct written *written);
void put_oom_tensor(struct update *update, const struct tensor_shape *shape);
void put_resident(struct update *update, struct resident *resident);
void put_tally(struct update *update, const struct tally *tally);
