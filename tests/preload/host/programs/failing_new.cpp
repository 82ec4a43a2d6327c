// Requests that fail, with and without a new handler. Only `kept` and the handler hold anything.
#include <cstdlib>
#include <initializer_list>
#include <new>

static void *volatile last;

__attribute__((noinline)) void handler()
{
    last = std::malloc(1001);
    std::set_new_handler(nullptr);
}

__attribute__((noinline)) void kept()
{
    last = std::malloc(1002);
}

template <typename... Rest> void fail(Rest... rest)
{
    volatile std::size_t huge = std::size_t{1} << 47;
    for (std::new_handler first : {std::new_handler{}, handler}) {
        std::set_new_handler(first);
        try {
            last = operator new[](huge, rest...);
        } catch (const std::bad_alloc &) {
            last = nullptr;
        }
        kept();
    }
}

int main()
{
    fail();
    fail(std::nothrow);
    fail(std::align_val_t{256});
}
