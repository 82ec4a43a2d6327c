/* The parts of the JSON report. Each adds members to the object that is open. Private to json/. One
 * thread. */
#pragma once

#include "report/formats/json_rows.h"

void json_space(struct json *json, const struct space *space, const struct filters *filters);
/* The members of a process that concern CUDA: probe, devices, ooms, errors, kernels, transfers. */
void json_gpu_members(struct json *json, const struct process *process,
                      const struct filters *filters);
void json_resident(struct json *json, const struct process *process);
void json_hosts(struct json *json, const struct run *run);
/* Nothing unless the capture is a session's file. */
void json_session(struct json *json, const struct process *process);
