#include "common/error_kind.h"

const char *error_kind_name(enum error_kind kind)
{
    static const char *const names[ERROR_KIND_COUNT] = {
        [ERROR_DOUBLE_FREE] = "double_free",         [ERROR_INVALID_FREE] = "invalid_free",
        [ERROR_MISMATCHED_FREE] = "mismatched_free", [ERROR_USE_AFTER_FREE] = "use_after_free",
        [ERROR_OUT_OF_BOUNDS] = "out_of_bounds",
    };
    return names[kind];
}
