// Uses the C++ forms of the release's header. Prints what its scope saw.
#include "gpumemtrace.h"

#include <cstdio>

int main()
{
    GPUMEMTRACE_SCOPE("outer");
    GPUMEMTRACE_LOGGED_SCOPE("logged", "leaving the block");
    gpumemtrace::scope quiet("quiet"), loud("loud", "leaving the object");
    gpumemtrace_track_allocation("arena", 1, 4321, GPUMEMTRACE_NO_DEVICE,
                                 GPUMEMTRACE_CATEGORY_OTHER);
    gpumemtrace_usage usage = {sizeof usage, 0, 0, 0, 0};
    int result = gpumemtrace_scope_read(quiet.id(), "pool:arena", &usage);
    std::printf("%d %d\n", result, static_cast<int>(usage.peak_increase_bytes));
}
