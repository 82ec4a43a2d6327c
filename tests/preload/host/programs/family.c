/* Every function of the malloc family, each from a function of its own, with the failing calls too.
 * It prints what a caller can observe. */
#include <errno.h>
#include <malloc.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

static volatile size_t huge = SIZE_MAX / 2;

static void show(const char *name, void *block, size_t alignment)
{
    printf("%s: %d %d errno %d\n", name, block != NULL, (uintptr_t)block % alignment == 0, errno);
}

#define CASE(name, alignment, ...)                   \
    static __attribute__((noinline)) void name(void) \
    {                                                \
        errno = EDOM;                                \
        show(#name, __VA_ARGS__, alignment);         \
    }

static void *posix_aligned(size_t alignment, size_t size)
{
    void *block = NULL;
    printf("posix_memalign: %d\n", posix_memalign(&block, alignment, size));
    return block;
}

CASE(by_malloc, 16, malloc(1001))
CASE(by_empty_malloc, 8, malloc(0)) // NOLINT(clang-analyzer-optin.portability.UnixAPI)
CASE(by_calloc, 16, calloc(3, 334))
CASE(by_realloc, 16, realloc(malloc(50), 1003))
CASE(by_realloc_of_null, 16, realloc(NULL, 1004))
CASE(by_reallocarray, 16, reallocarray(malloc(50), 5, 201))
CASE(by_posix_memalign, 256, posix_aligned(256, 1006))
CASE(by_aligned_alloc, 64, aligned_alloc(64, 1024))
CASE(by_memalign, 128, memalign(128, 1008))
CASE(by_valloc, 4096, valloc(1009))
CASE(by_pvalloc, 4096, pvalloc(1010))
// NOLINTBEGIN(clang-analyzer-unix.Malloc): the leaks are the point
CASE(by_realloc_to_nothing, 1, realloc(malloc(50), 0))
CASE(by_failing_realloc, 1, realloc(malloc(1011), huge))
CASE(by_failing_malloc, 1, malloc(huge))
CASE(by_overflowing_calloc, 1, calloc(huge, 4))
CASE(by_overflowing_reallocarray, 1, reallocarray(malloc(1012), huge, 4))
CASE(by_bad_alignment, 1, posix_aligned(3, 100))
// NOLINTEND(clang-analyzer-unix.Malloc)

int main(void)
{
    printf("usable: %zu\n", malloc_usable_size(malloc(100)));
    void (*const cases[])(void) = {by_malloc,
                                   by_empty_malloc,
                                   by_calloc,
                                   by_realloc,
                                   by_realloc_of_null,
                                   by_reallocarray,
                                   by_posix_memalign,
                                   by_aligned_alloc,
                                   by_memalign,
                                   by_valloc,
                                   by_pvalloc,
                                   by_realloc_to_nothing,
                                   by_failing_realloc,
                                   by_failing_malloc,
                                   by_overflowing_calloc,
                                   by_overflowing_reallocarray,
                                   by_bad_alignment};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        cases[i]();
    errno = EDOM;
    free(NULL);
    free(malloc(10));
    printf("free: errno %d\n", errno);
}
