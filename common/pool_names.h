/* What the library and the command agree on about pools. Any thread. */
#pragma once

/* Those that the library fills by itself. */
#define TORCH_POOL "torch"
#define TORCH_PINNED_POOL "torch-pinned"
#define CUPY_POOL "cupy"

/* Ends the name of the pool that holds another's blocks while their memory is unmapped. */
#define UNMAPPED_SUFFIX "-unmapped"

/* What POOLS=bypass sets: libraries' own switches for the pools that we cannot see into. */
/* With `platform`, JAX 0.10 still keeps a pool, and only stops taking it all at the start. */
#define XLA_SWITCH "XLA_PYTHON_CLIENT_ALLOCATOR=cuda_async"
#define XLA_START_SWITCH "XLA_PYTHON_CLIENT_PREALLOCATE=false"
#define TENSORFLOW_SWITCH "TF_GPU_ALLOCATOR=cuda_malloc_async"
#define ARROW_SWITCH "ARROW_DEFAULT_MEMORY_POOL=system"
#define PYTHON_SWITCH "PYTHONMALLOC=malloc"
