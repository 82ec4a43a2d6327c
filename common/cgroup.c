#include "common/cgroup.h"

#include "common/capture/format.h"
#include "common/system.h"
#include "common/text.h"

#include <sys/sysinfo.h>

#define MOUNT "/sys/fs/cgroup"
#define MACHINE_KILLS "/proc/vmstat"

static const struct version {
    const char *controller; /* what precedes the path in /proc/self/cgroup */
    const char *mount, *limit, *charge, *kills;
    const char *active_cache, *inactive_cache, *shared; /* in memory.stat */
} versions[] = {
    [1] = {"memory:", MOUNT "/memory", "memory.limit_in_bytes", "memory.usage_in_bytes",
           "memory.oom_control", "total_active_file ", "total_inactive_file ", "total_shmem "},
    [2] = {"0::", MOUNT, "memory.max", "memory.current", "memory.events", "active_file ",
           "inactive_file ", "shmem "},
};

/* The collector may run on a small stack. */
static char contents[16 << 10], path_storage[CGROUP_PATH_BYTES];

int64_t kernel_figure(const char *text, const char *key)
{
    const char *next = strstr(text, key);
    while (next && next != text && next[-1] != '\n')
        next = strstr(next + 1, key);
    if (!next)
        return CAPTURE_UNKNOWN;
    next += strlen(key);
    next += strspn(next, " \t");
    uint64_t figure = 0;
    size_t digits = strspn(next, "0123456789");
    for (size_t i = 0; i < digits; i++)
        figure = figure * 10 + (next[i] - '0');
    return digits && (int64_t)figure >= 0 ? (int64_t)figure : CAPTURE_UNKNOWN;
}

static const char *read_in(const char *folder, const char *name)
{
    struct text path = text_in(path_storage, sizeof path_storage);
    text_format(&path, "%s/%s", folder, name);
    system_read_file(path.bytes, contents, sizeof contents);
    return contents;
}

static void take_folder(struct cgroup *cgroup, int number, const char *folder)
{
    const struct version *version = &versions[number];
    if (kernel_figure(read_in(folder, version->charge), "") == CAPTURE_UNKNOWN)
        return;
    int64_t limit = kernel_figure(read_in(folder, version->limit), "");
    int64_t bar = cgroup->limit_bytes > 0 ? cgroup->limit_bytes + 1 : cgroup->machine_bytes;
    bool is_lowest = limit > 0 && limit < bar;
    if (is_lowest)
        cgroup->limit_bytes = limit;
    if (is_lowest || !cgroup->version)
        memcpy(cgroup->folder, folder, strlen(folder) + 1);
    if (!cgroup->version && kernel_figure(read_in(folder, version->kills), "oom_kill ") >= 0)
        memcpy(cgroup->kills_path, path_storage, sizeof path_storage);
    cgroup->version = number;
}

/* Goes up from our own folder. A container may have that one mounted as the root, where the folders
 * that the path names are missing. */
static void find_version(struct cgroup *cgroup, int number)
{
    static char storage[CGROUP_PATH_BYTES];
    const struct version *version = &versions[number];
    const char *own = strstr(read_in("/proc/self", "cgroup"), version->controller);
    if (!own)
        return;
    own += strlen(version->controller);
    struct text folder = text_in(storage, sizeof storage);
    text_add(&folder, version->mount);
    if (strncmp(own, "/\n", 2) != 0 && strncmp(own, "/..", 3) != 0)
        text_add_bytes(&folder, own, strcspn(own, "\n"));
    for (; strlen(storage) >= strlen(version->mount); *strrchr(storage, '/') = 0)
        take_folder(cgroup, number, storage);
}

void cgroup_find(struct cgroup *cgroup)
{
    struct sysinfo machine = {0};
    *cgroup = (struct cgroup){.kills_path = MACHINE_KILLS, .limit_bytes = CAPTURE_UNKNOWN};
    cgroup->machine_bytes =
        SYS(sysinfo, &machine) ? CAPTURE_UNKNOWN : (int64_t)machine.totalram * machine.mem_unit;
    for (int number = 1; number <= 2 && !cgroup->version; number++)
        find_version(cgroup, number);
}

struct cgroup_charge cgroup_charge(const struct cgroup *cgroup)
{
    struct cgroup_charge charge = {CAPTURE_UNKNOWN, CAPTURE_UNKNOWN, CAPTURE_UNKNOWN};
    if (!cgroup->version)
        return charge;
    const struct version *version = &versions[cgroup->version];
    charge.bytes = kernel_figure(read_in(cgroup->folder, version->charge), "");
    /* This one is slow to read, and matters only against a limit. */
    if (cgroup->limit_bytes == CAPTURE_UNKNOWN)
        return charge;
    const char *parts = read_in(cgroup->folder, "memory.stat");
    int64_t active = kernel_figure(parts, version->active_cache);
    int64_t inactive = kernel_figure(parts, version->inactive_cache);
    if (active >= 0 && inactive >= 0)
        charge.cache_bytes = active + inactive;
    charge.shared_bytes = kernel_figure(parts, version->shared);
    return charge;
}

int64_t cgroup_kills(const char *kills_path)
{
    if (strcmp(kills_path, MACHINE_KILLS) != 0 &&
        (strncmp(kills_path, MOUNT "/", sizeof MOUNT) != 0 || strstr(kills_path, "/../")))
        return CAPTURE_UNKNOWN;
    system_read_file(kills_path, contents, sizeof contents);
    return kernel_figure(contents, "oom_kill ");
}
