/* A library whose constructor runs before that of any preloaded one. */
#include "common.h"

#include <dlfcn.h>

SITE void use_the_device(void)
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW), *context;
    int (*init)(unsigned) = dlsym(driver, "cuInit");
    int (*create)(void **, unsigned, int) = dlsym(driver, "cuCtxCreate_v2");
    int (*allocate)(unsigned long long *, size_t) = dlsym(driver, "cuMemAlloc_v2");
    REQUIRE(init(0) == 0 && create(&context, 0, 0) == 0);
    REQUIRE(allocate(&(unsigned long long){0}, 4096) == 0);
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
