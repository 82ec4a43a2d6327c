/* Gathers the record that opens a capture. During start-up only. */
#pragma once

#include "common/capture/format.h"

/* What a forked child shares with its parent. */
void describe_image(char *const *arguments);
const struct capture_process *describe_process(char *const *environment, bool is_fork);
