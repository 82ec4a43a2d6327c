/* Allocates from generated code, which has no unwind tables: with a frame pointer, and with all
 * sorts of other values in that register. */
#include "common.h"

#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

enum { PAGE = 4096 };
typedef void generated(size_t bytes, void (*callee)(size_t), uintptr_t bp);

/* push %rbp; mov %rsp,%rbp or %rdx,%rbp; call *%rsi; pop %rbp; ret */
static const uint8_t keeps_bp[] = {0x55, 0x48, 0x89, 0xe5, 0xff, 0xd6, 0x5d, 0xc3};
static const uint8_t takes_bp[] = {0x55, 0x48, 0x89, 0xd5, 0xff, 0xd6, 0x5d, 0xc3};

static generated *generate(const uint8_t *code, size_t bytes)
{
    char *page = mmap(NULL, 2 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(mprotect(page + PAGE, PAGE, PROT_READ | PROT_WRITE) == 0);
    memcpy(page + PAGE, code, bytes);
    REQUIRE(mprotect(page + PAGE, PAGE, PROT_READ | PROT_EXEC) == 0);
    return (generated *)(page + PAGE);
}

int main(void)
{
    generate(keeps_bp, sizeof keeps_bp)(1001, hold, 0);

    generated *wild = generate(takes_bp, sizeof takes_bp);
    uintptr_t unreadable = (uintptr_t)wild - PAGE;
    uintptr_t cycle[2] = {(uintptr_t)cycle, 12345}, to_hole[2] = {unreadable, unreadable + 100};
    const uintptr_t values[] = {0,
                                8,
                                -8,
                                -16,
                                unreadable,
                                (uintptr_t)1 << 47,
                                (uintptr_t)cycle,
                                (uintptr_t)cycle + 1,
                                (uintptr_t)to_hole,
                                (uintptr_t)cycle + (64 << 20)};
    for (size_t i = 0; i < sizeof values / sizeof *values; i++)
        wild(1002, hold, values[i]);
    printf("%zu\n", sizeof values / sizeof *values);
}
