#include "report/base/output.h"

#include "report/base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { OWNER_ONLY = 0600, EVERYONE = 0666 };

/* Takes over `path`. */
static bool open_beside(struct output *output, char *path, mode_t mode)
{
    *output = (struct output){.path = path, .temporary = string_printf("%s.XXXXXX.tmp", path)};
    int descriptor = mkostemps(output->temporary, sizeof ".tmp" - 1, O_CLOEXEC);
    if (descriptor < 0) {
        free(output->temporary);
        free(output->path);
        return false;
    }
    /* Some shared file systems have no modes; the file then stays as it was made. */
    fchmod(descriptor, mode);
    output->stream = fdopen(descriptor, "w");
    if (!output->stream)
        out_of_memory();
    return true;
}

bool output_open(struct output *output, const char *path, bool is_shared)
{
    *output = (struct output){.stream = stdout};
    if (!path || strcmp(path, "-") == 0)
        return true;
    struct stat status;
    if (stat(path, &status) != 0) {
        mode_t mask = umask(0);
        umask(mask);
        mode_t mode = is_shared ? EVERYONE & ~mask : OWNER_ONLY;
        return open_beside(output, string_printf("%s", path), mode);
    }
    /* /dev/stdout can lead to a file that the shell has open, which must not be replaced. */
    if (!S_ISREG(status.st_mode) || strncmp(path, "/dev/std", strlen("/dev/std")) == 0) {
        output->stream = fopen(path, "ae");
        return output->stream;
    }
    char *target = realpath(path, NULL);
    return target && open_beside(output, target, status.st_mode & EVERYONE);
}

bool output_open_private(struct output *output, const char *directory, const char *name)
{
    return open_beside(output, string_printf("%s/%s", directory, name), OWNER_ONLY);
}

bool output_close(struct output *output, bool is_wanted)
{
    bool is_written = fflush(output->stream) == 0 && !ferror(output->stream);
    if (output->stream != stdout && fclose(output->stream) != 0)
        is_written = false;
    if (output->temporary && is_wanted && is_written)
        is_written = rename(output->temporary, output->path) == 0;
    int cause = errno;
    if (output->temporary && !(is_wanted && is_written))
        unlink(output->temporary);
    free(output->temporary);
    free(output->path);
    errno = cause;
    return is_written;
}
