/* The library's heap on top of malloc, so that the sanitizers see its blocks. */
#include "collector/base/heap.h"

#include <stdlib.h>
#include <string.h>

void *heap_alloc(size_t bytes)
{
    return calloc(1, bytes);
}

void *heap_grow(void *block, size_t old_bytes, size_t new_bytes)
{
    char *grown = realloc(block, new_bytes);
    memset(grown + old_bytes, 0, new_bytes - old_bytes);
    return grown;
}

void heap_free(void *block, size_t bytes)
{
    (void)bytes;
    free(block);
}

void heap_set_escape(void **target)
{
    (void)target;
}
