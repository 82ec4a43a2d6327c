// Keeps blocks from inlined, static and templated functions. MORE changes it, as an edit would.
#include <cstdio>
#include <cstdlib>
#include <vector>

#ifdef MORE
#line 500
#else
#define MORE 0
#endif

void *volatile kept;

namespace shop
{
template <typename Item> struct Cart {
    std::vector<Item> items;
    __attribute__((noinline)) void fill(size_t count)
    {
        items.resize(count);
        kept = items.data();
    }
};
} // namespace shop

static inline __attribute__((always_inline)) void inner(size_t bytes)
{
    kept = malloc(bytes); // inner's line
}

static __attribute__((noinline)) void outer(size_t bytes)
{
    inner(bytes); // outer's line
    kept = nullptr;
}

template <typename Item> static __attribute__((noinline)) void stock()
{
    auto *cart = new shop::Cart<Item>;
    cart->fill((2 << 20) / sizeof(Item));
    kept = cart;
}

int main()
{
    // Two sites that differ only in their template arguments.
    stock<char>(), stock<long>();
    outer((1 + MORE) << 20);
    kept = fopen("/dev/null", "r");
}
