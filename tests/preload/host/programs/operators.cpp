// Every form of new and delete. Each function keeps one block and frees another.
#include <cstdint>
#include <cstdio>
#include <new>

#define CASE(name, get, put)              \
    __attribute__((noinline)) void name() \
    {                                     \
        void *volatile block = get;       \
        put;                              \
        block = get;                      \
    }

const std::align_val_t wide{256};
CASE(plain, operator new(1001), operator delete(block))
CASE(array, operator new[](1002), operator delete[](block))
CASE(sized, operator new(1003), operator delete(block, 1003))
CASE(nothrow, operator new(1004, std::nothrow), operator delete(block, std::nothrow))
CASE(aligned, operator new(1005, wide), operator delete(block, wide))
CASE(aligned_array, operator new[](1006, wide, std::nothrow), operator delete[](block, 1006, wide))
CASE(empty, operator new(0), operator delete(block))

__attribute__((noinline)) void after_failure()
{
    std::printf("%d\n", operator new(1007) != nullptr);
}

extern "C" int run()
{
    plain(), array(), sized(), nothrow(), aligned(), aligned_array(), empty();
#ifndef NO_FAILURE
    try {
        volatile std::size_t huge = SIZE_MAX / 4;
        std::printf("%p\n", operator new(huge, wide));
    } catch (const std::bad_alloc &) {
        std::puts("bad_alloc");
    }
#endif
    after_failure();
    return 0;
}

int main()
{
    return run();
}
