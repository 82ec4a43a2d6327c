/* Native code for the Python programs to call through ctypes. */
#include "common.h"

void hold_bytes(size_t bytes)
{
    hold(bytes);
    KEEP(0);
}

FRAME void descend(int levels, size_t bytes)
{
    if (levels)
        descend(levels - 1, bytes);
    else if (bytes % 2)
        hold_bytes(bytes);
    else
        hold(bytes);
    KEEP(0);
}

/* By two ways at each of 20 depths. */
void hold_at_every_depth(size_t first_bytes)
{
    for (int i = 0; i < 40; i++)
        descend(i / 2, first_bytes + i);
}

void call_back(void (*callback)(void))
{
    callback();
    KEEP(0);
}

void allocate_for_ever(void)
{
    for (;;) {
        void *block = malloc(100);
        KEEP(block);
        free(block);
    }
}
