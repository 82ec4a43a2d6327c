/* Turns the state of a process or of a session into the chunks of a capture. Under the drain lock.
 */
#pragma once

#include "collector/capture/records.h"
#include "collector/intervals/session.h"

/* All that a process's capture holds. */
struct process_state {
    const struct capture_process *process;
    struct capture_end end;
    struct core *core;
    struct gpu *gpu;
    struct pools *pools;
    struct tensors *tensors;
    struct searches *searches;
    struct scopes *scopes;
    struct resident *resident;
};

/* Adds a state chunk with what changed. Returns how far that brings the capture. */
struct capture_progress encode_state(struct update *update, const struct process_state *state,
                                     struct written *written);
/* Adds the chunk that completes a rewrite's new file, in the same drain as encode_state. */
void encode_rest(struct update *update, const struct process_state *state, struct written *written,
                 const struct capture_progress *progress);
/* Fills in the chunks of a closed session's outcome. */
void encode_session(struct session *session, const struct core *core);
