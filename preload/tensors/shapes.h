/* The shape and dtype of the tensor that this thread is making. Any thread. */
#pragma once

#include "collector/inlet/tensor_events.h"

/* The names spell out the parameters' types, so a version that changes them passes us by. */
#define EMPTY_GENERIC                                                                              \
    "_ZN2at6detail13empty_genericEN3c108ArrayRefIlEEPNS1_9AllocatorENS1_14DispatchKeySetENS1_10Sc" \
    "alarTypeESt8optionalINS1_12MemoryFormatEE"

/* Whether any tensor has been made through our hooks. */
bool shapes_are_seen(void);
/* For a block of this size that PyTorch's allocator has just given or refused. */
struct tensor_shape shapes_take(uint64_t bytes);
