/* What gpumemtrace.holders() calls. It is no part of the C API, since its caller needs the GIL. */
#include "preload/api/api.h"
#include "preload/tensors/safe_points.h"

EXPORT int gpumemtrace_holders_(char *lines, size_t capacity);

int gpumemtrace_holders_(char *lines, size_t capacity)
{
    struct text text = text_in(lines, capacity);
    return gpumemtrace_active() ? safe_point_asked(&text) : -ENOSYS;
}
