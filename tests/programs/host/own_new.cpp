// A plugin with operators of its own, which must not be displaced.
#include <cstddef>

static char arena[64];

void *operator new(std::size_t)
{
    return arena;
}

void operator delete(void *) noexcept
{
}

void operator delete(void *, std::size_t) noexcept
{
}

extern "C" int run()
{
    char *volatile block = new char;
    return block == arena ? 0 : 1;
}
