#include "collector/resident/counters.h"

#include "collector/base/pages.h"
#include "common/cgroup.h"
#include "common/system.h"

#include <sys/param.h>
#include <sys/resource.h>

/* libc's copy. Asking the kernel would take the mmap lock. */
extern void *__curbrk;

bool counters_read(struct counters *counters)
{
    /* The figures follow the list of groups, which may be long. Once the first thread has ended,
     * /proc/self has none. */
    static char status[16 << 10];
    system_read_file("/proc/thread-self/status", status, sizeof status);
    int64_t anonymous = kernel_figure(status, "RssAnon:"), file = kernel_figure(status, "RssFile:");
    int64_t shared = kernel_figure(status, "RssShmem:"), peak = kernel_figure(status, "VmHWM:");
    if (anonymous < 0 || file < 0 || shared < 0)
        return false;
    struct rusage usage = {0};
    SYS(getrusage, RUSAGE_SELF, &usage);
    *counters = (struct counters){
        .bytes = (anonymous + file + shared) << 10,
        .peak_bytes = MAX(peak, anonymous + file + shared) << 10,
        .anonymous_bytes = anonymous << 10,
        .shared_bytes = shared << 10,
        .file_bytes = file << 10,
        .faulted_bytes = (usage.ru_minflt + usage.ru_majflt) * (int64_t)page_bytes(),
        .heap_end = (intptr_t)__curbrk,
    };
    return true;
}
