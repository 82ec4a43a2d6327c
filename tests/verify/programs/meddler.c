/* A preload that calls the driver while the built-in program of doctor --verify sleeps. $MEDDLE is:
 *
 *   allocate     one block that the program does not count
 *   synchronize  at every sleep, which lets the simulated neighbour grow
 *   a path       the same, in the one process that gets to create that file */
#include <dlfcn.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

int usleep(useconds_t microseconds)
{
    static int sleeps;
    const char *task = getenv("MEDDLE");
    Dl_info caller;
    if (!task || !dladdr(__builtin_return_address(0), &caller) ||
        !strstr(caller.dli_fname, "gpumemtrace-verify"))
        return nanosleep(&(struct timespec){.tv_nsec = microseconds * 1000L}, NULL);
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY), *block;
    int (*allocate)(void **, size_t) = dlsym(driver, "cuMemAlloc_v2");
    int (*synchronize)(void) = dlsym(driver, "cuCtxSynchronize");
    if (strcmp(task, "allocate") == 0)
        return sleeps++ ? 0 : allocate(&block, 1);
    if (*task != '/' || open(task, O_CREAT | O_EXCL, 0600) >= 0)
        return synchronize();
    return 0;
}
