/* The library's allocator. Any thread. A forked child starts with an empty heap and must not touch
 * its parent's blocks. A block that is allocated in a drain vanishes once tracking has stopped. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

/* Zeroed and aligned to 16 bytes. NULL when there is no memory, except in a drain. */
void *heap_alloc(size_t bytes);
/* `block` may be NULL. The new part is zeroed; on failure the block is left as it was. */
void *heap_grow(void *block, size_t old_bytes, size_t new_bytes);
/* `block` may be NULL. */
void heap_free(void *block, size_t bytes);

static inline char *heap_copy_string(const char *string)
{
    char *copy = heap_alloc(strlen(string) + 1);
    return copy ? memcpy(copy, string, strlen(string) + 1) : NULL;
}

static inline void heap_free_string(char *string)
{
    heap_free(string, string ? strlen(string) + 1 : 0);
}

/* Until it is set to NULL again, a failed allocation of this thread jumps to this __builtin_setjmp
 * buffer. Each drain sets it, which is why the collector never checks for NULL. */
void heap_set_escape(void **target);
