/* Native code for the Python programs to call through ctypes. */
#include "common.h"

void hold_bytes(size_t bytes)
{
    hold(bytes);
    KEEP(0);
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
