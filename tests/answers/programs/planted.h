/* What the programs with a planted cause share. */
#pragma once

#include <cuda_runtime_api.h>
#include <stddef.h>
#include <unistd.h>

#define MIB ((size_t)1 << 20)
#define GIB ((size_t)1 << 30)
/* Given an argument, a program follows its report's advice. */
#define MAIN int main(int argc, char **argv __attribute__((unused)))
#define IS_MENDED (argc > 1)

/* NULL if the GPU is full. */
static __attribute__((noinline, unused)) void *device_block(size_t bytes)
{
    void *block;
    return cudaMalloc(&block, bytes) == cudaSuccess ? block : NULL;
}
