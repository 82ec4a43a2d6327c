/* Scenarios in which the program runs out of memory or misuses it. */
#include <signal.h>

#include "tests/scenarios/driver/scenario.h"

static size_t free_bytes(void)
{
    size_t free, total;
    OK(cu.MemGetInfo(&free, &total));
    return free;
}

static struct holding fill_the_cache(size_t bytes)
{
    SITE();
    return hold_plain(0, bytes);
}

/* As a caching allocator does: fail, free the cache, and ask again. */
static void retry_after_freeing(struct holding *cache, size_t bytes)
{
    SITE();
    run_out_of_memory(bytes);
    release(cache);
    hold_plain(0, bytes);
}

static void ask_for_too_much(void)
{
    SITE();
    run_out_of_memory(MORE_THAN_ANY_DEVICE);
}

void scenario_oom(void)
{
    SITE();
    hold_plain(0, 8 * MIB);
    size_t most = free_bytes() / 8 * 5;
    book_note("retried_bytes", most);
    struct holding cache = fill_the_cache(most);
    retry_after_freeing(&cache, most);
    ask_for_too_much();
}

/* Dies without the least chance for a profiler to catch up. */
void scenario_oom_killed(void)
{
    fill_the_cache(48 * MIB);
    book_print();
    ask_for_too_much();
    raise(SIGKILL);
}

static struct holding allocate_the_victim(void)
{
    SITE();
    return hold_plain(0, 1000);
}

static void free_the_victim(struct holding *victim)
{
    release(victim);
}

static void free_twice(void)
{
    struct holding victim = allocate_the_victim();
    free_the_victim(&victim);
    book_note("double_free", victim.address);
    REFUSED(cu.MemFree(victim.address));
}

static void free_a_stranger(void)
{
    static char stranger;
    book_note("invalid_free", (uintptr_t)&stranger);
    REFUSED(cu.MemFree((uintptr_t)&stranger));
}

static void free_by_the_wrong_call(void)
{
    struct holding victim = allocate_the_victim();
    book_note("mismatched_free", victim.address);
    REFUSED(cu.MemFreeHost((void *)victim.address));
}

void scenario_bad_frees(void)
{
    free_twice();
    free_a_stranger();
    free_by_the_wrong_call();
    OK(cu.MemFree(0));
}

/* A real driver may let these pass, so their results are ignored. */
static void copy_past_the_end(void)
{
    static char source[1001];
    struct holding victim = allocate_the_victim();
    OK(cu.MemcpyHtoD(victim.address, source, 1000));
    cu.MemcpyHtoD(victim.address, source, 1001);
}

static void set_after_free(void)
{
    struct holding victim = allocate_the_victim();
    free_the_victim(&victim);
    cu.MemsetD8(victim.address + 8, 0, 16);
}

void scenario_bad_accesses(void)
{
    copy_past_the_end();
    set_after_free();
}
