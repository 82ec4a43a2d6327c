/* Anonymous mappings, cut and moved. Each function's comment gives the pages it still holds. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>

#define CASE static __attribute__((noinline)) void
#define MAP(hint, pages, protection, flags) \
    (char *)mmap(hint, (pages) * PAGE, protection, MAP_PRIVATE | MAP_ANONYMOUS | (flags), -1, 0)

static const size_t PAGE = 4096;

CASE with_hole(void) /* 7 */
{
    munmap(MAP(NULL, 10, PROT_READ, 0) + 2 * PAGE, 3 * PAGE);
}

CASE grown(void) /* 300 */
{
    if (mremap(MAP(NULL, 2, PROT_READ, 0), 2 * PAGE, 300 * PAGE, MREMAP_MAYMOVE) == MAP_FAILED)
        exit(1);
}

CASE not_grown(void) /* 4 */
{
    if (mremap(MAP(NULL, 4, PROT_READ, 0), 2 * PAGE, 3 * PAGE, 0) != MAP_FAILED)
        exit(1);
}

CASE committed(void) /* 5 */
{
    char *range = MAP(NULL, 100000, PROT_NONE, 0);
    mprotect(range, 6 * PAGE, PROT_READ | PROT_WRITE);
    mprotect(range, PAGE, PROT_NONE);
}

CASE replaced_by_file(void) /* 2 */
{
    int file = open("/proc/self/exe", O_RDONLY);
    if (mmap(MAP(NULL, 3, PROT_READ, 0), 1, PROT_READ, MAP_PRIVATE | MAP_FIXED, file, 0) ==
        MAP_FAILED)
        exit(1);
}

CASE badly_unmapped(void) /* 1 */
{
    munmap(MAP(NULL, 1, PROT_READ, 0) + 1, PAGE);
}

CASE by_malloc(void) /* none: this is host memory */
{
    static void *volatile block;
    block = malloc(64 << 20);
    if (!block)
        exit(1);
}

int main(void)
{
    with_hole(), grown(), not_grown(), committed(), replaced_by_file(), badly_unmapped();
    by_malloc();
}
