#include "preload/cuda/descriptors.h"

#include "collector/base/vector.h"
#include "common/system.h"
#include "preload/cuda/budget.h"
#include "preload/cuda/call.h"
#include "preload/runtime/notes.h"

#include <fcntl.h>
#include <sys/stat.h>

static struct lock lock;
static VECTOR(struct descriptor {
    int number;
    uint64_t handle;
    dev_t device;
    ino_t inode;
    long owner;
    bool is_watched;
}) descriptors;
static atomic_int watched_count;
/* Not the polls': the ledger must be right however slow the driver is. */
static struct budget budget;

/* The owner comes first: the number may by now be that of a file on which fstat blocks. */
static bool is_open(const struct descriptor *descriptor)
{
    struct stat status = {0};
    return SYS(fcntl, descriptor->number, F_GETOWN) == descriptor->owner &&
           SYS(fstat, descriptor->number, &status) == 0 && status.st_dev == descriptor->device &&
           status.st_ino == descriptor->inode;
}

/* Every export is an opening of the same device file, as are the driver's own descriptors and those
 * that peers send. An owner tells this opening from them, and has no effect without O_ASYNC. */
static long mark(int descriptor)
{
    SYS(fcntl, descriptor, F_SETOWN, SYS(getpid));
    return SYS(fcntl, descriptor, F_GETOWN);
}

static void drop(struct descriptor *descriptor)
{
    struct gpu_release release = {"close", RELEASE_BLOCK, ORIGIN_DESCRIPTOR};
    PUSH_WITH(release, GPU_FREE, .address = descriptor->number);
    PUSH(GPU_RELEASED);
    watched_count -= descriptor->is_watched;
    *descriptor = descriptors.items[--descriptors.count];
}

void descriptors_add(int number, uint64_t handle)
{
    struct stat status = {0};
    if (SYS(fstat, number, &status) != 0)
        return;
    struct descriptor added = {number, handle, status.st_dev, status.st_ino, mark(number), false};
    lock_take(&lock);
    for (size_t i = descriptors.count; i--;)
        if (descriptors.items[i].number == number)
            drop(&descriptors.items[i]);
    struct gpu_hold hold = {.handle = handle, .origin = ORIGIN_DESCRIPTOR};
    if (vector_push(&descriptors, added))
        PUSH_WITH(hold, GPU_HOLD, .address = number);
    lock_release(&lock);
}

void descriptors_watch(uint64_t handle)
{
    lock_take(&lock);
    vector_for_each (descriptor, &descriptors) {
        if (descriptor->handle != handle || descriptor->is_watched)
            continue;
        descriptor->is_watched = true;
        watched_count++;
    }
    lock_release(&lock);
}

void descriptors_check(void)
{
    /* The collector follows one release at a time for each thread. */
    if (!watched_count || open_calls.is_releasing)
        return;
    if (!budget_allows(&budget, PRIORITY_ENDING))
        return process_note(0, "watching every exported descriptor would have taken over 1%% of "
                               "the run, so some VMM memory may count for longer than it lived");
    lock_take(&lock);
    uint64_t began_ns = budget_begin();
    for (size_t i = descriptors.count; i--;)
        if (descriptors.items[i].is_watched && !is_open(&descriptors.items[i]))
            drop(&descriptors.items[i]);
    budget_end(&budget, began_ns);
    lock_release(&lock);
}
