/* A library that allocates, frees, has thread-local data and opens other libraries. */
#include "tests/preload/process/programs/common.h"

#include <dlfcn.h>

static __thread char local[5000];

void *plugin_allocate(size_t bytes)
{
    local[0]++;
    void *volatile block = malloc(bytes);
    return block;
}

void plugin_free(void *block)
{
    free(block);
    __asm__ volatile("");
}

void *plugin_open(const char *name)
{
    void *volatile handle = dlopen(name, RTLD_NOW);
    return handle;
}
