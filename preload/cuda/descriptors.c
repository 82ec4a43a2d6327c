#include "preload/cuda/descriptors.h"

#include "common/system.h"
#include "preload/cuda/call.h"

#include <fcntl.h>
#include <sys/stat.h>

/* Each check costs a system call for every one. Memory exported beyond this many counts as freed
 * when its handles and mappings are gone. */
enum { MAX_DESCRIPTORS = 64 };

static struct lock lock;
static struct descriptor {
    int number;
    dev_t device;
    ino_t inode;
    long owner;
} descriptors[MAX_DESCRIPTORS];
static atomic_int count;

static bool is_open(const struct descriptor *descriptor)
{
    struct stat status = {0};
    return SYS(fstat, descriptor->number, &status) == 0 && status.st_dev == descriptor->device &&
           status.st_ino == descriptor->inode &&
           SYS(fcntl, descriptor->number, F_GETOWN) == descriptor->owner;
}

/* Every export is an opening of the same device file, as are the driver's own descriptors and those
 * that peers send. An owner tells this opening from them, and has no effect without O_ASYNC. */
static long mark(int descriptor)
{
    SYS(fcntl, descriptor, F_SETOWN, SYS(getpid));
    return SYS(fcntl, descriptor, F_GETOWN);
}

/* `reused` is a number that the kernel has just given out again, or -1. */
static void drop_closed(int reused)
{
    for (int i = count; i--;) {
        if (descriptors[i].number != reused && is_open(&descriptors[i]))
            continue;
        struct gpu_release release = {"close", RELEASE_BLOCK, ORIGIN_DESCRIPTOR};
        PUSH_WITH(release, ACTION_FREE, .address = descriptors[i].number, .kind = KIND_DEVICE);
        PUSH(GPU_RELEASED);
        descriptors[i] = descriptors[--count];
    }
}

void descriptors_add(int descriptor, uint64_t handle)
{
    struct stat status = {0};
    lock_take(&lock);
    drop_closed(descriptor);
    if (count < MAX_DESCRIPTORS && SYS(fstat, descriptor, &status) == 0) {
        descriptors[count++] =
            (struct descriptor){descriptor, status.st_dev, status.st_ino, mark(descriptor)};
        struct gpu_hold hold = {.handle = handle, .origin = ORIGIN_DESCRIPTOR};
        PUSH_WITH(hold, GPU_HOLD, .address = descriptor);
    }
    lock_release(&lock);
}

void descriptors_check(void)
{
    /* The collector follows one release at a time for each thread. */
    if (!count || open_calls.is_releasing)
        return;
    lock_take(&lock);
    drop_closed(-1);
    lock_release(&lock);
}
