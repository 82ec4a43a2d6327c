/* Shared by the programs whose stacks the tests read. */
#pragma once

#include <stdio.h>
#include <stdlib.h>

#define FRAME static __attribute__((noinline, noipa, unused))
#define KEEP(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")
#define REQUIRE(condition)                                          \
    do {                                                            \
        if (!(condition)) {                                         \
            fprintf(stderr, "line %d: %s\n", __LINE__, #condition); \
            exit(1);                                                \
        }                                                           \
    } while (0)

/* Tests tell sites apart by their sizes. */
FRAME void hold(size_t bytes)
{
    KEEP(malloc(bytes));
}
