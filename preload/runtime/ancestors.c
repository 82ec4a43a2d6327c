#include "preload/runtime/ancestors.h"

#include "common/patience.h"
#include "common/system.h"
#include "common/text.h"
#include "preload/runtime/service.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>

/* The second thread is listed after ".", ".." and the first. 0 if there is none. */
static int second_thread_of(int pid)
{
    _Alignas(struct dirent64) char entries[128] = "";
    TEXT_BUFFER(path, 48);
    text_format(&path, "/proc/%d/task/", pid);
    long folder = SYS(openat, AT_FDCWD, path.bytes, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    long length = SYS(getdents64, folder, entries, sizeof entries), at = 0;
    SYS(close, folder);
    for (int skipped = 0; skipped < 3 && at < length; skipped++)
        at += *(unsigned short *)(entries + at + offsetof(struct dirent64, d_reclen));
    int thread = 0;
    for (long i = at + (long)offsetof(struct dirent64, d_name); i < length && entries[i]; i++)
        thread = thread * 10 + (entries[i] - '0');
    return thread;
}

static bool file_says(int thread, const char *name, const char *words)
{
    TEXT_BUFFER(path, 64);
    text_format(&path, "/proc/%d/task/%d/%s", thread, thread, name);
    char text[64];
    system_read_file(path.bytes, text, sizeof text);
    return strstr(text, words);
}

int collector_thread_of(int pid)
{
    int thread = second_thread_of(pid);
    return thread && file_says(thread, "stat", "(" SERVICE_NAME ") ") ? thread : 0;
}

/* A collector that waits for the exit report's command is in the same state. */
static bool waits_for_disk(int thread)
{
    return file_says(thread, "stat", "(" SERVICE_NAME ") D ") &&
           !file_says(thread, "wchan", "clone") && !file_says(thread, "wchan", "fork");
}

static bool is_stuck(int pid)
{
    enum { LOOK_NS = 1000000, LOOKS = PATIENT_ROUNDS * (ROUND_NS / LOOK_NS) };
    int thread = collector_thread_of(pid);
    for (int looks = 0; thread && waits_for_disk(thread); looks++) {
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
