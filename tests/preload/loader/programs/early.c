/* A library whose constructor runs before that of any preloaded one. */
#include "tests/preload/process/programs/driver.h"

SITE void use_the_device(void)
{
    open_driver();
    REQUIRE(driver.allocate(&(unsigned long long){0}, 4096) == 0);
}

static void do_nothing(void)
{
}

__attribute__((constructor)) static void construct(void)
{
    /* These two allocate under libc's own locks. */
    setenv("EARLY", "1", true);
    for (int i = 0; i < 100; i++)
        atexit(do_nothing);
    hold(111);
    if (getenv("USE_THE_DEVICE"))
        use_the_device();
    if (getenv("EXIT_EARLY"))
        exit(4);
}
