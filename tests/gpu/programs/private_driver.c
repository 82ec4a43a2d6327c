/* A driver whose look-ups give functions that it does not export. */
#include <string.h>

int cuGetProcAddress_v2(const char *name, void **out, int version, long flags, void *status);

/* Eleven arguments, as cuLaunchKernel has, each of which shows in the result. */
static int weigh(long a, long b, long c, long d, long e, long f, long g, long h, long i, long j,
                 long k)
{
    return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + 9 * i + 10 * j + 11 * k;
}

int cuGetProcAddress_v2(const char *name, void **out, int version, long flags, void *status)
{
    (void)version, (void)flags, (void)status;
    *out = strcmp(name, "cuLaunchKernel") == 0 ? weigh : NULL;
    return 0;
}
