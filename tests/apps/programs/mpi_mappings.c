/* Open MPI's memory patcher rewrites mmap as it starts. The peak of the three mappings is 128 MiB.
 */
#include <stdlib.h>
#include <sys/mman.h>

int MPI_Init(int *count, char ***arguments);
int MPI_Finalize(void);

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
    if (MPI_Init(NULL, NULL) != 0)
        abort();
    map_three();
    return MPI_Finalize();
}
