/* Puts the records of each part of the collector. Unless the update is whole, each puts only what
 * changed since its last call. Under the drain lock. */
#pragma once

#include "collector/capture/update.h"
#include "collector/gpu/tally.h"
#include "collector/intervals/scopes.h"

void put_space(struct update *update, struct space *space);
void put_scopes(struct update *update, struct scopes *scopes);
void put_gpu(struct update *update, struct gpu *gpu);
void put_tally(struct update *update, const struct tally *tally);
