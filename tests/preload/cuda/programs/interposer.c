/* Another CUDA preload, of the kind that limits memory. It finds the driver's function by its own
 * look-up, under a lock that is not recursive. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

#ifndef HANDLE
#define HANDLE RTLD_NEXT
#endif

int cuMemAlloc_v2(void *out, size_t bytes);

int cuMemAlloc_v2(void *out, size_t bytes)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    int (*real)(void *, size_t) = dlsym(HANDLE, "cuMemAlloc_v2");
    printf("interposed %zu\n", bytes);
    int result = real(out, bytes);
    pthread_mutex_unlock(&lock);
    return result;
}
