/* Open MPI's memory patcher rewrites mmap as it starts. The peak of the three mappings is 128 MiB.
 */
#include <dlfcn.h>
#include <stdlib.h>
#include <sys/mman.h>

static __attribute__((noinline)) void map_three(void)
{
    for (int i = 0; i < 3; i++) {
        char *start =
            mmap(NULL, 64 << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (i)
            munmap(start, 64 << 20);
    }
}

int main(void)
{
    void *mpi = dlopen("libmpi.so.40", RTLD_NOW | RTLD_GLOBAL);
    int (*begin)(int *, char ***) = dlsym(mpi, "MPI_Init"),
                             (*end)(void) = dlsym(mpi, "MPI_Finalize");
    if (begin(NULL, NULL) != 0)
        abort();
    map_three();
    return end();
}
