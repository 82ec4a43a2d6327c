#include "common/invariant.h"

#include "common/text.h"

#include <fcntl.h>

/* The collector thread may have no stderr of its own. */
void invariant_fail(const char *file, int line, const char *condition)
{
    TEXT_BUFFER(message, 512);
    text_format(&message, "gpumemtrace: %s:%d: this does not hold: %s\n", file, line, condition);
    if (system_write_all(2, message.bytes, message.length))
        system_write_all((int)SYS(openat, AT_FDCWD, "/proc/self/fd/2", O_WRONLY | O_APPEND),
                         message.bytes, message.length);
    __builtin_trap();
}
