/* One link of a chain of libraries that each pass a call on with RTLD_NEXT. */
#include <dlfcn.h>

#ifndef DIGIT
#define DIGIT 1
#endif

int link_in_chain(void);
int probe_from_plugin(void);

int link_in_chain(void)
{
    int (*next)(void) = dlsym(RTLD_NEXT, "link_in_chain");
    return DIGIT + (next ? 10 * next() : 0);
}

int probe_from_plugin(void)
{
    return dlsym(RTLD_DEFAULT, "cuMemAlloc_v2") != 0;
}
