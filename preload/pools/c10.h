/* PyTorch's c10::Device, for its hooks. Any thread. */
#pragma once

#include <stdint.h>

struct torch_device {
    int8_t type, index;
};
enum { DEVICE_TYPE_CUDA = 1 };
