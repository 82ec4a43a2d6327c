/* Turns the state of a process or of a session into the chunks of a capture. Under the drain lock.
 */
#pragma once

#include "collector/capture/update.h"
#include "collector/intervals/scopes.h"
#include "collector/intervals/session.h"

/* All that a process's capture holds. */
struct process_state {
    const struct capture_process *process;
    struct capture_end end;
    struct core *core;
    struct gpu *gpu;
    struct scopes *scopes;
};

/* True if what changed cannot be told by appending, so that the next update must be whole. */
bool encode_needs_whole(const struct process_state *state);
/* Adds the state chunk. */
void encode_state(struct update *update, const struct process_state *state);
/* Adds the event chunks. encode_state has numbered their stacks. */
void encode_events(struct update *update, struct event_log *log);
/* Fills in the chunks of a closed session's outcome. */
void encode_session(struct session *session, const struct core *core);
