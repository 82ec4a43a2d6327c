/* Describes the blocks of pool:torch, and notes what the next safe point should do about them. Any
 * thread, outside the profiler, under the allocator's mutex for that device. */
#pragma once

#include "preload/python/api.h"

#include <stdatomic.h>

/* `allocated` is the bytes of all the device's tensors, with this one. */
void tensors_see_block(uint64_t address, uint64_t bytes, uint64_t allocated, int device);
void tensors_see_free(int device);
void tensors_see_refusal(uint64_t bytes);

/* What this thread has done since its last safe point. */
extern __thread struct recent_work {
    uint64_t block;      /* the last that it allocated, or 0 */
    bool has_no_layer;   /* that block */
    bool has_new_module; /* it ran under a module that has no name yet */
} recent_work;

enum tensor_news {
    NEWS_OF_PEAK = 1,  /* tensors have reached a new peak */
    NEWS_OF_STATE = 2, /* gradients or an optimizer's state may have been made */
    NEWS_OF_COUNT = 4, /* there are clearly more tensors than of late */
    NEWS_OF_OOM = 8,
};
/* Whoever deals with a piece of news clears its bit. */
extern atomic_uint tensor_news;
/* The fork_generation in which PyTorch's objects were found, or 0. */
extern _Atomic uint32_t torch_generation;

/* Of the innermost module that is being called and has a name. Sets `has_new_module`. */
uint32_t current_layer(const void *thread_state);
/* Inside the profiler. */
void note_unknown_torch(void);
