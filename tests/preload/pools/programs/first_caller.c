/* Makes a library's pool grow by each argument, in MiB. */
#include <stdlib.h>

void *take(size_t bytes);

static void *innocent(const char *mib)
{
    return take(strtoul(mib, NULL, 10) << 20); // cause
}

int main(int argc, char **argv)
{
    free(malloc(1));
    for (int i = 1; i < argc; i++)
        if (!innocent(argv[i]))
            return 1;
    return 0;
}
