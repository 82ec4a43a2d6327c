/* Built with different NAME and FRAME_BYTES, its copies have their calls at the same offsets but
 * different frames. */
#include "common.h"

#ifndef FRAME_BYTES
#define FRAME_BYTES 200
#endif

FRAME void *NAME(size_t bytes)
{
    char frame[FRAME_BYTES];
    KEEP(frame);
    void *block = malloc(bytes);
    KEEP(frame);
    return block;
}

void *leak(size_t bytes)
{
    void *block = NAME(bytes);
    KEEP(block);
    return block;
}

void enter(void (*callback)(int), int argument)
{
    char frame[FRAME_BYTES];
    KEEP(frame);
    callback(argument);
    KEEP(frame);
}

/* This runs inside dlclose. */
__attribute__((destructor)) static void leave(void)
{
    free(leak(1));
}
