// A plugin with operators of its own, which must not be displaced.
#include <cstddef>
#include <cstdint>

static char arena[64];

__attribute__((noipa)) void *operator new(std::size_t)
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
    volatile std::uintptr_t address = reinterpret_cast<std::uintptr_t>(new char);
    return address == reinterpret_cast<std::uintptr_t>(arena) ? 0 : 1;
}
