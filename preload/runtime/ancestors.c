#include "preload/runtime/ancestors.h"

#include "common/patience.h"
#include "common/system.h"
#include "common/text.h"
#include "preload/runtime/service.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>

/* The collector is a process's second thread, which is listed after ".", ".." and the first. */
static bool add_second_thread(struct text *path, int pid)
{
    _Alignas(struct dirent64) char entries[128] = "";
    text_format(path, "/proc/%d/task/", pid);
    long folder = SYS(openat, AT_FDCWD, path->bytes, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    long length = SYS(getdents64, folder, entries, sizeof entries), at = 0;
    SYS(close, folder);
    for (int skipped = 0; skipped < 3 && at < length; skipped++)
        at += *(unsigned short *)(entries + at + offsetof(struct dirent64, d_reclen));
    if (at < length)
        text_add(path, entries + at + offsetof(struct dirent64, d_name));
    return at < length;
}

static bool file_says(const char *thread, const char *name, const char *words)
{
    TEXT_BUFFER(path, 64);
    text_format(&path, "%s/%s", thread, name);
    char text[64];
    system_read_file(path.bytes, text, sizeof text);
    return strstr(text, words);
}

/* A collector that waits for the exit report's command is in the same state. */
static bool waits_for_disk(const char *thread)
{
    return file_says(thread, "stat", "(" SERVICE_NAME ") D ") &&
           !file_says(thread, "wchan", "clone") && !file_says(thread, "wchan", "fork");
}

static bool is_stuck(int pid)
{
    enum { LOOK_NS = 1000000, LOOKS = PATIENT_ROUNDS * (ROUND_NS / LOOK_NS) };
    TEXT_BUFFER(thread, 48);
    if (!add_second_thread(&thread, pid))
        return false;
    for (int looks = 0; waits_for_disk(thread.bytes); looks++) {
        if (looks == LOOKS)
            return true;
        SYS(nanosleep, &(struct timespec){.tv_nsec = LOOK_NS}, NULL);
    }
    return false;
}

bool ancestor_is_stuck(int parent, int root)
{
    return is_stuck(parent) || (root != parent && is_stuck(root));
}
