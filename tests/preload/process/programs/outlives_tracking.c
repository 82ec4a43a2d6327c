/* Keeps CUDA, NVTX and the C API busy on several threads while the profiler runs out of memory. */
#include "driver.h"

#include <gpumemtrace.h>
#include <malloc.h>
#include <nvtx3/nvToolsExt.h>
#include <stdatomic.h>
#include <sys/resource.h>

static atomic_bool is_done;
static pthread_barrier_t barrier;

static void use_gpu(void)
{
    unsigned long long block;
    REQUIRE(driver.make_current(driver.context) == 0);
    REQUIRE(driver.allocate(&block, 1 << 20) == 0 && driver.release(block) == 0);
}

static void use_nvtx(void)
{
    static nvtxDomainHandle_t domain;
    domain = domain ?: nvtxDomainCreateA("library");
    nvtxDomainRangePushEx(domain, NULL);
    nvtxDomainRangePop(domain);
}

static void visit(const struct gpumemtrace_finding *finding, void *unused)
{
    (void)finding, (void)unused;
    usleep(1000);
}

static void use_session(void)
{
    struct gpumemtrace_session_options options = {
        .size = sizeof options, .spaces = "host", .path = "session", .visit = visit};
    struct gpumemtrace_session_report report = {.size = sizeof report};
    uint64_t session;
    int error = gpumemtrace_debug_start("busy", &options, &session);
    hold(1);
    error = error ?: gpumemtrace_session_stop(session, &report);
    REQUIRE(error == 0 || error == -ENOMEM);
}

static void (*const uses[])(void) = {use_gpu, use_nvtx, use_session};
enum { USES = sizeof uses / sizeof *uses };

static void *repeat(void *unused)
{
    static atomic_int next;
    void (*use)(void) = uses[next++];
    use();
    pthread_barrier_wait(&barrier);
    for (; !is_done; usleep(100))
        use();
    use();
    return unused;
}

int main(void)
{
    /* The program's own blocks will come from this reserve. */
    mallopt(M_ARENA_MAX, 1);
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, 1 << 30);
    spike();
    open_driver();
    pthread_barrier_init(&barrier, NULL, USES + 1);
    pthread_t threads[USES];
    for (int i = 0; i < USES; i++)
        threads[i] = start(repeat);
    pthread_barrier_wait(&barrier);

    REQUIRE(setrlimit(RLIMIT_DATA, &(struct rlimit){1 << 20, RLIM_INFINITY}) == 0);
    for (uint64_t scope; gpumemtrace_scope_start("probe", &scope) != -ENOMEM;)
        hold(16);
    /* Long enough for the memory to be given back, and for a poll. */
    usleep(400000);
    is_done = true;
    for (int i = 0; i < USES; i++)
        pthread_join(threads[i], NULL);
}
