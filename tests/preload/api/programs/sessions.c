/* Profiling and debugging sessions. Each case prints the paths of the files to be looked at. */
#include "tests/preload/api/programs/cases.h"
#include "tests/preload/api/programs/traps.h"

#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>

#define OPTIONS(...) \
    (&(struct gpumemtrace_session_options){sizeof(struct gpumemtrace_session_options), __VA_ARGS__})

static uint64_t profile(const char *name, const struct gpumemtrace_session_options *options)
{
    uint64_t session = 0;
    OK(gpumemtrace_profile_start(name, options, &session));
    return session;
}

APART void *allocate_early(void)
{
    void *block = malloc(1000000);
    EXPECT(!block, 0);
    return block;
}

APART void allocate_briefly(void)
{
    for (int i = 0; i < 10; i++)
        free(malloc(5000));
}

APART void *allocate_for_good(void)
{
    void *block = malloc(300);
    EXPECT(!block, 0);
    return block;
}

static void overlapping(void)
{
    free(malloc(50 * MIB));
    void *early = allocate_early();
    uint64_t first =
        profile("../first", OPTIONS(.spaces = "host", .short_lived_ns = UINT64_MAX / 2));
    allocate_briefly();
    uint64_t second = profile("second", OPTIONS(.spaces = "host", .short_lived_ns = 1));
    free(early);
    void *kept = allocate_for_good();
    volatile size_t too_much = SIZE_MAX / 4;
    void *moved = realloc(kept, too_much);
    if (moved)
        abort();
    struct gpumemtrace_session_report a = stop_session(first);
    free(malloc(20));
    struct gpumemtrace_session_report b = stop_session(second);

    EXPECT(a.peak_increase_bytes, 5000);
    EXPECT(a.delta_bytes, 300 - 1000000);
    EXPECT(a.allocations, 11);
    EXPECT(a.frees, 11);
    EXPECT(a.total_bytes, 50300);
    EXPECT(a.short_lived_blocks, 10);
    EXPECT(a.size_histogram[12], 10);
    EXPECT(a.size_histogram[8], 1);
    EXPECT(a.still_live_bytes, 300);
    EXPECT(b.peak_increase_bytes, 0);
    EXPECT(b.allocations, 2);
    EXPECT(b.short_lived_blocks, 0);
    puts(a.path);
    free(kept);
}

static void mappings(void)
{
    uint64_t session = profile("mappings", OPTIONS(.spaces = "mmap"));
    char *start = mmap(NULL, 10 * MIB, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    munmap(start + 2 * MIB, 3 * MIB);
    munmap(start, 2 * MIB);
    struct gpumemtrace_session_report report = stop_session(session);
    EXPECT(report.peak_increase_bytes, 10 * MIB);
    EXPECT(report.still_live_bytes, 5 * MIB);
    EXPECT(report.frees, 0);
}

static void time_limit(void)
{
    TAKE(1, 10);
    uint64_t session = profile("brief", OPTIONS(.time_limit_ns = 1000));
    usleep(2000);
    TAKE(2, 1000);
    char text[4096];
    OK(gpumemtrace_integration_report(text, sizeof text));
    EXPECT(!strstr(text, " profiling expired brief\n"), 0);
    struct gpumemtrace_session_report report = stop_session(session);
    EXPECT(report.duration_ns, 1000);
    EXPECT(report.peak_bytes, 10);
    puts(report.path);
}

static void *take_and_give(void *bytes)
{
    TAKE(1, *(uint64_t *)bytes);
    GIVE(1);
    usleep(1000);
    return bytes;
}

static uint64_t is_reported(uint64_t bytes, const struct gpumemtrace_session_options *options)
{
    struct gpumemtrace_session_report report = {.size = sizeof report, .is_reported = 7};
    EXPECT(gpumemtrace_profile_operation("call", take_and_give, &bytes, options, &report), &bytes);
    EXPECT(report.path[0] != 0, report.is_reported);
    return report.is_reported;
}

static void thresholds(void)
{
    EXPECT(is_reported(99, OPTIONS(.min_peak_increase_bytes = 100)), 0);
    EXPECT(is_reported(100, OPTIONS(.min_peak_increase_bytes = 100)), 1);
    EXPECT(is_reported(1, OPTIONS(.min_duration_ns = UINT64_MAX)), 0);
    EXPECT(is_reported(1, OPTIONS(.min_duration_ns = 1000, .min_peak_increase_bytes = 100)), 1);
    EXPECT(is_reported(1, NULL), 1);
    EXPECT(is_reported(1, OPTIONS(.spaces = "nonsense")), 0);
    EXPECT(gpumemtrace_profile_operation("none", NULL, NULL, NULL, NULL), NULL);
}

static void paths(void)
{
    uint64_t session = profile("lost", OPTIONS(.path = "missing/file"));
    TAKE(1, 10);
    struct gpumemtrace_session_report report = {.size = sizeof report};
    EXPECT(gpumemtrace_session_stop(session, &report), -ENOTDIR);
    EXPECT(report.peak_bytes, 10);
    EXPECT(gpumemtrace_session_stop(session, &report), -ENOENT);
    puts(stop_session(profile("chosen", OPTIONS(.path = "chosen.gmts"))).path);
}

static void print_finding(const struct gpumemtrace_finding *finding, void *unused)
{
    (void)unused;
    printf("%" PRIu64 " %s %" PRIu64 " %" PRIu64 " %" PRIu64 " %s\n", finding->type, finding->name,
           finding->address, finding->bytes, finding->count, finding->stack);
}

APART void free_a_stranger(void)
{
    GIVE(77);
}

APART void leak(uint64_t id)
{
    TAKE(id, 64);
}

static void findings(void)
{
    TAKE(1, 1000);
    free_a_stranger();
    uint64_t session = 0;
    OK(gpumemtrace_debug_start("check", OPTIONS(.visit = print_finding), &session));
    leak(2);
    TAKE(3, 500);
    GIVE(3);
    GIVE(3);
    struct gpumemtrace_session_report report = stop_session(session);
    EXPECT(report.errors, 1);
    EXPECT(report.still_live_blocks, 1);
    puts(report.path);
}

static void trapped(void)
{
    uint64_t session = 0;
    OK(gpumemtrace_debug_start("trap", OPTIONS(.trap = 1), &session));
    TAKE(1, 1);
    GIVE(1);
    EXPECT(traps, 0);
    free_a_stranger();
    EXPECT(traps, 1);
    free_a_stranger();
    EXPECT(stop_session(session).errors, 2);
    EXPECT(traps, 1);
}

static void trap_handled(void)
{
    signal(SIGTRAP, count_trap);
    trapped();
}

static void too_many(void)
{
    uint64_t first = profile("first", NULL), extra = 0;
    for (int i = 1; i < 256; i++)
        profile("other", NULL);
    EXPECT(gpumemtrace_profile_start("extra", NULL, &extra), -EMFILE);
    stop_session(first);
    OK(gpumemtrace_profile_start("extra", NULL, &extra));
}

static void *profile_own_pool(void *pool)
{
    char spaces[16];
    snprintf(spaces, sizeof spaces, "host,pool:%s", (char *)pool);
    for (uint64_t bytes = 1; bytes <= 200; bytes++) {
        uint64_t wide = profile("wide", OPTIONS(.spaces = spaces, .min_duration_ns = UINT64_MAX));
        uint64_t own =
            profile("own", OPTIONS(.spaces = spaces + 5, .min_peak_increase_bytes = 200));
        OK(gpumemtrace_track_allocation(pool, 1, bytes, 0, 0));
        free(malloc(bytes));
        OK(gpumemtrace_track_deallocation(pool, 1));
        EXPECT(stop_session(wide).total_bytes >= bytes, 1);
        EXPECT(stop_session(own).peak_bytes, bytes);
    }
    return NULL;
}

static void threads(void)
{
    static char pools[][2] = {"a", "b", "c", "d"};
    pthread_t workers[4];
    for (int i = 0; i < 4; i++)
        pthread_create(&workers[i], NULL, profile_own_pool, pools[i]);
    for (int i = 0; i < 4; i++)
        pthread_join(workers[i], NULL);
}

int main(int argc, char **argv)
{
    CASE(overlapping)
    CASE(mappings)
    CASE(time_limit)
    CASE(thresholds)
    CASE(paths)
    CASE(findings)
    CASE(too_many)
    CASE(threads)
    CASE(trapped)
    CASE(trap_handled)
    return 2;
}
