#include "common/errand.h"

#include "common/patience.h"
#include "common/system.h"

#include <errno.h>
#include <sched.h>
#include <string.h>
#include <sys/mman.h>

struct errand {
    _Alignas(16) char stack[32 << 10];
    int (*work)(void *);
    int result;
    _Atomic uint32_t thread; /* the kernel clears it when the thread ends */
    _Alignas(16) char argument[];
};

static int run(void *argument)
{
    struct errand *errand = argument;
    errand->result = errand->work(errand->argument);
    return 0;
}

int errand_run(int (*work)(void *), void *argument, size_t bytes)
{
    long address = SYS(mmap, NULL, sizeof(struct errand) + bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (address < 0)
        return work(argument);
    struct errand *errand = (struct errand *)address;
    errand->work = work;
    errand->result = -ETIMEDOUT;
    memcpy(errand->argument, argument, bytes);

    uint64_t mask = system_block_signals();
    long thread =
        clone_and_call(CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD |
                           CLONE_PARENT_SETTID | CLONE_CHILD_CLEARTID,
                       errand->stack + sizeof errand->stack, &errand->thread, NULL, run, errand);
    bool has_ended =
        thread < 0 || patience_wait_for_thread(&(struct patience){0}, (int)thread, &errand->thread);
    system_restore_signals(mask);
    if (!has_ended)
        return -ETIMEDOUT;
    int result = thread < 0 ? work(argument) : errand->result;
    SYS(munmap, errand, sizeof *errand + bytes);
    return result;
}
