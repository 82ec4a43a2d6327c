/* Scopes, pools and queries. */
#include "tests/preload/api/programs/cases.h"

#include <pthread.h>
#include <sys/resource.h>

enum { THREADS = 4, ROUNDS = 2000 };

static void nested(void)
{
    TAKE(1, 100);
    for (int64_t repeat = 1; repeat <= 2; repeat++) {
        uint64_t outer = open_scope("step"), inner = open_scope("forward");
        TAKE(2, 1000 * repeat);
        GIVE(2);
        OK(gpumemtrace_scope_reset_peak(inner));
        TAKE(10 + repeat, 7);
        EXPECT(usage_of(inner, "pool:p").peak_increase_bytes, 7);
        EXPECT(usage_of(outer, "pool:p").peak_increase_bytes, 1000 * repeat);
        EXPECT(usage_of(outer, "pool:p").live_bytes, 100 + 7 * repeat);
        EXPECT(usage_of(outer, "device:3").peak_bytes, 0);
        OK(gpumemtrace_scope_end(inner));
        OK(gpumemtrace_scope_end(outer));
    }
    EXPECT(stats_of("pool:p").peak_bytes, 2107);
}

static void logged(void)
{
    TAKE(1, 3 * MIB);
    GPUMEMTRACE_LOGGED_SCOPE("a\nlabel", "\033[2J%s");
    TAKE(2, 2 * MIB);
    GIVE(2);
    GIVE(1);
    TAKE(3, MIB);
}

static void *work_unscoped(void *unused)
{
    TAKE(1, 500);
    return unused;
}

static void killed(void)
{
    GPUMEMTRACE_SCOPE("step");
    GPUMEMTRACE_SCOPE("backward");
    pthread_t thread;
    pthread_create(&thread, NULL, work_unscoped, NULL);
    pthread_join(thread, NULL);
    puts("ready");
    fflush(stdout);
    pause();
}

static void *work_scoped(void *number)
{
    char pool[] = {(char)('a' + (uintptr_t)number), 0}, space[8];
    snprintf(space, sizeof space, "pool:%s", pool);
    for (uint64_t round = 1; round <= ROUNDS; round++) {
        uint64_t scope = open_scope(pool);
        OK(gpumemtrace_track_allocation(pool, 0, round, 1, 0));
        EXPECT(stats_of(space).allocations, round);
        OK(gpumemtrace_track_deallocation(pool, 0));
        EXPECT(usage_of(scope, space).peak_bytes, round);
        OK(gpumemtrace_scope_end(scope));
    }
    return NULL;
}

static void threads(void)
{
    uint64_t all = open_scope("all");
    pthread_t workers[THREADS];
    for (uintptr_t i = 0; i < THREADS; i++)
        pthread_create(&workers[i], NULL, work_scoped, (void *)i);
    for (int i = 0; i < THREADS; i++)
        pthread_join(workers[i], NULL);
    EXPECT(usage_of(all, "pool:c").peak_bytes, ROUNDS);
}

static void statistics(void)
{
    struct gpumemtrace_stats before = stats_of("host");
    void *kept = malloc(1000);
    free(malloc(50 * MIB));
    struct gpumemtrace_stats after = stats_of("host");
    EXPECT(after.live_bytes - before.live_bytes, 1000);
    EXPECT(after.peak_bytes, after.live_bytes + 50 * MIB);
    EXPECT(after.allocations - before.allocations, 2);
    EXPECT(after.frees - before.frees, 1);
    free(kept);

    OK(gpumemtrace_track_allocation("p", 0, 10, 0, GPUMEMTRACE_CATEGORY_PARAMETER));
    OK(gpumemtrace_track_allocation("p", 1, 20, 0, GPUMEMTRACE_CATEGORY_GRADIENT));
    OK(gpumemtrace_track_allocation("p", 2, 40, 1, GPUMEMTRACE_CATEGORY_OPTIMIZER));
    GIVE(1);
    OK(gpumemtrace_track_allocation("p", 3, 5, 1, GPUMEMTRACE_CATEGORY_OTHER));
    struct gpumemtrace_stats pool = stats_of("pool:p");
    EXPECT(pool.peak_bytes, 70);
    EXPECT(pool.live_blocks, 3);
    EXPECT(pool.free_ratio * 100, 25);
}

static void untracked_host(void)
{
    struct gpumemtrace_stats stats = {.size = sizeof stats};
    EXPECT(gpumemtrace_memory_stats("host", &stats), -ENODATA);
    struct gpumemtrace_session_options options = {.size = sizeof options, .spaces = "mmap"};
    EXPECT(gpumemtrace_profile_start("name", &options, &(uint64_t){0}), -ENODATA);
}

static void bad_arguments(void)
{
    uint64_t scope = open_scope("open"), ended = open_scope("ended");
    OK(gpumemtrace_scope_end(ended));
    struct gpumemtrace_usage usage = {.size = sizeof usage};
    errno = EDOM;
    const uint64_t strangers[] = {0, ended, UINT64_MAX};
    for (int i = 0; i < 3; i++) {
        EXPECT(gpumemtrace_scope_read(strangers[i], "host", &usage), -ENOENT);
        EXPECT(gpumemtrace_scope_info(strangers[i], "message"), -ENOENT);
        EXPECT(gpumemtrace_scope_reset_peak(strangers[i]), -ENOENT);
        EXPECT(gpumemtrace_scope_end(strangers[i]), -ENOENT);
        EXPECT(gpumemtrace_session_stop(strangers[i], NULL), -ENOENT);
    }
    const char *bad_spaces[] = {NULL, "", "gpu", "pool", "pool:", "device:x", "host:0"};
    for (int i = 0; i < 7; i++)
        EXPECT(gpumemtrace_scope_read(scope, bad_spaces[i], &usage), -EINVAL);
    char text[100] = "";
    memset(text, 'x', 64);
    const int refusals[] = {
        gpumemtrace_scope_start(NULL, &ended),
        gpumemtrace_scope_start("label", NULL),
        gpumemtrace_scope_read(scope, "host", NULL),
        gpumemtrace_probe(NULL),
        gpumemtrace_probe(&(struct gpumemtrace_probe_state){.size = 0}),
        gpumemtrace_probe(&(struct gpumemtrace_probe_state){.size = SIZE_MAX}),
        gpumemtrace_memory_stats("host", NULL),
        gpumemtrace_space_name(0, NULL, 10),
        gpumemtrace_integration_report(text, 0),
        gpumemtrace_track_allocation(NULL, 1, 1, 0, 0),
        gpumemtrace_track_allocation(text, 1, 1, 0, 0),
        gpumemtrace_track_allocation("p", 1, UINT64_MAX, 0, 0),
        gpumemtrace_track_allocation("p", 1, 1, -2, 0),
        gpumemtrace_track_allocation("p", 1, 1, 64, 0),
        gpumemtrace_track_allocation("p", 1, 1, 0, 6),
        gpumemtrace_track_deallocation("", 1),
        gpumemtrace_profile_start(NULL, NULL, &ended),
        gpumemtrace_debug_start("name", NULL, NULL),
        gpumemtrace_debug_start("name", &(struct gpumemtrace_session_options){.size = 0}, &ended),
    };
    for (size_t i = 0; i < sizeof refusals / sizeof *refusals; i++)
        EXPECT(refusals[i], -EINVAL);
    EXPECT(gpumemtrace_integration_report(text, sizeof text), -ERANGE);
    OK(gpumemtrace_scope_info(scope, NULL));
    EXPECT(errno, EDOM);
}

static void other_sizes(void)
{
    TAKE(1, 42);
    struct {
        struct gpumemtrace_stats stats;
        uint64_t later;
    } larger = {{.size = sizeof larger}, 7};
    OK(gpumemtrace_memory_stats("pool:p", &larger.stats));
    EXPECT(larger.stats.size, sizeof larger);
    EXPECT(larger.stats.live_bytes + larger.later, 42);

    struct gpumemtrace_stats smaller = {offsetof(struct gpumemtrace_stats, peak_bytes),
                                        .peak_bytes = 7};
    OK(gpumemtrace_memory_stats("pool:p", &smaller));
    EXPECT(smaller.live_bytes + smaller.peak_bytes, 42 + 7);

    uint64_t session;
    struct {
        struct gpumemtrace_session_options options;
        uint64_t later;
    } newer = {{.size = sizeof newer}, 1};
    EXPECT(gpumemtrace_profile_start("newer", &newer.options, &session), -E2BIG);
    newer.later = 0;
    OK(gpumemtrace_profile_start("newer", &newer.options, &session));
}

static void forked(void)
{
    uint64_t scope = open_scope("parent"), session = 0;
    OK(gpumemtrace_debug_start("parent", NULL, &session));
    TAKE(1, 100);
    pid_t child = fork();
    if (!child) {
        uint64_t own = open_scope("child");
        EXPECT(gpumemtrace_scope_end(scope), -ENOENT);
        EXPECT(gpumemtrace_session_stop(session, NULL), -ENOENT);
        char text[4096];
        OK(gpumemtrace_integration_report(text, sizeof text));
        EXPECT(!strstr(text, "validation: off\n"), 0);
        GIVE(1);
        TAKE(2, 5);
        EXPECT(usage_of(own, "pool:p").peak_bytes, 5);
        exit(0);
    }
    await_child(child);
    EXPECT(usage_of(scope, "pool:p").peak_bytes, 100);
    EXPECT(stop_session(session).still_live_bytes, 100);
}

static long peak_resident_kib(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

/* Prints how far resident memory grew after the first tenth. */
static void open_a_million(const char *format)
{
    long settled = 0;
    for (int i = 0; i < 1000000; i++) {
        char label[32];
        snprintf(label, sizeof label, format, i);
        GPUMEMTRACE_SCOPE(label);
        if (i == 100000)
            settled = peak_resident_kib();
    }
    printf("%ld\n", peak_resident_kib() - settled);
}

int main(int argc, char **argv)
{
    CASE(nested)
    CASE(logged)
    CASE(killed)
    CASE(threads)
    CASE(statistics)
    CASE(untracked_host)
    CASE(bad_arguments)
    CASE(other_sizes)
    CASE(forked)
    if (argc != 3)
        return 2;
    open_a_million(argv[2]);
    return 0;
}
