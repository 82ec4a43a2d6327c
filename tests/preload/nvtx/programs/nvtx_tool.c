/* Another profiler's NVTX library. */
#include <stdio.h>

int InitializeInjectionNvtx2(void *get_table)
{
    puts("the other tool is attached");
    return get_table != NULL;
}

/* The loader binds this reference to the first definition that it finds. */
int InitializeInjectionNvtx2Preinject(void *get_table)
{
    return InitializeInjectionNvtx2(get_table);
}
