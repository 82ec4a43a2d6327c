/* Stands in for cuBLAS. A handle takes a workspace of 8 MiB, and asks for a private table. */
#include <dlfcn.h>
#include <stddef.h>

int cublasCreate_v2(void **handle);
int cublasSgemm_v2(void);

int cublasCreate_v2(void **handle)
{
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY), *table;
    int (*get_table)(void **, const void *) = dlsym(driver, "cuGetExportTable");
    int (*allocate)(void **, size_t) = dlsym(driver, "cuMemAlloc_v2");
    get_table(&table, (char[16]){0});
    return allocate(handle, 8 << 20);
}

int cublasSgemm_v2(void)
{
    return 0;
}
