/* A driver from the future, in which cuMemAlloc has a third ABI. */
#include <string.h>

int cuMemAlloc_v2(void);
int cuMemAlloc_v3(void);
int cuGetProcAddress_v2(const char *name, void **out, int version, long flags, void *status);

int cuMemAlloc_v2(void)
{
    return 2;
}

int cuMemAlloc_v3(void)
{
    return 3;
}

int cuGetProcAddress_v2(const char *name, void **out, int version, long flags, void *status)
{
    (void)flags, (void)status;
    *out = strcmp(name, "cuMemAlloc") != 0 ? NULL
           : version >= 99000              ? cuMemAlloc_v3
                                           : cuMemAlloc_v2;
    return 0;
}
