/* Types of PyTorch's that its hooks meet. Any thread. */
#pragma once

#include <stdint.h>

/* c10::Device */
struct torch_device {
    int8_t type, index;
};
enum { DEVICE_TYPE_CUDA = 1 };

typedef void deleter_function(void *const *context);

/* c10::DataPtr */
struct data_pointer {
    void *data;
    deleter_function *deleter;
    void *const *context;
    struct torch_device device;
};

/* at::TensorBase. One that is returned is written through a hidden first argument. */
struct torch_tensor {
    const struct tensor_impl *impl;
};

/* How c10::TensorImpl and c10::StorageImpl begin. torch.c checks it before anything relies on it.
 */
struct tensor_impl {
    void *methods, *counts;
    const struct storage_impl {
        void *methods, *counts;
        struct data_pointer data;
    } *storage;
};
