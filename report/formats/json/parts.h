/* The parts of the JSON report, which other formats can embed. One thread. */
#pragma once

#include "report/analysis/filters.h"
#include "report/base/json_writer.h"

/* [{"function", "file", "line", "module", "address"}], leaf first, with inlined calls. */
void json_stack(struct json *json, const char *key, const struct frame *stack);
void json_space(struct json *json, const struct space *space, const struct filters *filters);
/* The members of a process that concern CUDA: probe, devices, ooms, errors, kernels, transfers. */
void json_gpu_members(struct json *json, const struct process *process,
                      const struct filters *filters);
void json_requested_bytes(struct json *json, const struct oom *oom);
/* Nothing unless the capture is a session's file. */
void json_session(struct json *json, const struct process *process);

static inline int64_t device_or_unknown(int64_t device)
{
    return device == NO_DEVICE ? UNKNOWN : device;
}
