// Allocates with a hook in the middle of the stack: operator new calls the new-handler.
#include "common.h"

#include <new>

FRAME void on_failure()
{
    hold(1001);
    std::set_new_handler(nullptr);
}

int main(int argc, char **)
{
    std::set_new_handler(on_failure);
    try {
        KEEP(operator new(static_cast<size_t>(argc) << 62));
    } catch (const std::bad_alloc &) {
        return 0;
    }
    return 1;
}
