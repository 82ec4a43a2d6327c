#include "preload/arch/x86_64/thread_storage.h"

#include "collector/base/pages.h"

#include <stdint.h>

/* The variables lie below the thread pointer, and the control block has a page above it. */
size_t thread_storage_bytes(const void *variable, const void *other)
{
    enum { SPARE_BYTES = 64 << 10 };
    uintptr_t pointer, lowest = (uintptr_t)(variable < other ? variable : other);
    __asm__("mov %%fs:0, %0" : "=r"(pointer));
    return page_round_up(pointer - lowest + SPARE_BYTES) + page_bytes();
}

/* Both the ABI's word and glibc's point to the block itself. */
void *thread_storage_init(char *storage, size_t bytes)
{
    void **block = (void **)(storage + bytes - page_bytes());
    return block[0] = block[2] = block;
}
