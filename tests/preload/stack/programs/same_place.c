/* Allocates twice with one stack pointer and return address, through different callers. The second
 * time, every word that led from the first stack to its root is still in place, inside an alloca.
 */
#include "common.h"

#include <alloca.h>
#include <stdint.h>

static uintptr_t floor_address;

FRAME void reach_down(size_t bytes)
{
    KEEP(alloca((uintptr_t)__builtin_frame_address(0) - floor_address));
    hold(bytes);
    KEEP(0);
}

FRAME void large_frame(void)
{
    char untouched[1024];
    KEEP(untouched);
    reach_down(1001);
    KEEP(untouched);
}

FRAME void small_frame(void)
{
    reach_down(1002);
    KEEP(0);
}

int main(void)
{
    static void (*const callers[])(void) = {large_frame, small_frame};
    char near_the_top;
    floor_address = ((uintptr_t)&near_the_top - 2048) & -(uintptr_t)16;
    for (volatile int i = 0; i < 2; i++)
        callers[i]();
}
