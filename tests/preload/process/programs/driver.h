/* Opens the CUDA driver, and makes a context current. */
#pragma once

#include "common.h"

#include <dlfcn.h>

static struct {
    void *context;
    int (*make_current)(void *);
    int (*allocate)(unsigned long long *, size_t);
    int (*release)(unsigned long long);
} driver;

static void open_driver(void)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    REQUIRE(library);
    int (*init)(unsigned) = dlsym(library, "cuInit");
    int (*retain)(void **, int) = dlsym(library, "cuDevicePrimaryCtxRetain");
    driver.make_current = dlsym(library, "cuCtxSetCurrent");
    driver.allocate = dlsym(library, "cuMemAlloc_v2");
    driver.release = dlsym(library, "cuMemFree_v2");
    REQUIRE(init(0) == 0 && retain(&driver.context, 0) == 0);
    REQUIRE(driver.make_current(driver.context) == 0);
}
