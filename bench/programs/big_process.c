/* big_process resident|mappings SECONDS: holds 10 GiB, or 50,000 mappings, and keeps a fiftieth of
 * that changing, so that it is surveyed as often as the budget allows. Meanwhile it maps and unmaps
 * a page every 0.2 ms. It prints the longest that this took in ms, and then the share of its life
 * that the profiler's thread was running, in percent. */
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "common/system.h"

enum { PAGE = 4096, MAPPINGS = 50000, CHANGED_SHARE = 50 };

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static char *map(size_t bytes, int protection)
{
    char *start = mmap(NULL, bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (start == MAP_FAILED)
        abort();
    return start;
}

/* Of every thread but the first. */
static double other_threads_seconds(void)
{
    glob_t found;
    double seconds = 0;
    char own[64], line[128];
    snprintf(own, sizeof own, "/proc/self/task/%d/schedstat", getpid());
    if (glob("/proc/self/task/*/schedstat", 0, NULL, &found) != 0)
        abort();
    for (size_t i = 0; i < found.gl_pathc; i++) {
        FILE *file = fopen(found.gl_pathv[i], "r");
        if (strcmp(found.gl_pathv[i], own) != 0 && fgets(line, sizeof line, file))
            seconds += strtod(line, NULL) / 1e9;
        fclose(file);
    }
    globfree(&found);
    return seconds;
}

int main(int count, char **arguments)
{
    if (count != 3)
        return 2;
    double start = now(), longest = 0;
    size_t bytes = strcmp(arguments[1], "resident") == 0 ? 10ULL << 30 : (size_t)MAPPINGS * PAGE;
    if (bytes >> 30)
        map(bytes, PROT_READ | PROT_WRITE);
    else /* Neighbours with one protection would merge. */
        for (int i = 0; i < MAPPINGS; i++)
            map(PAGE, i % 2 ? PROT_READ | PROT_WRITE : PROT_READ);
    char *changing = map(bytes / CHANGED_SHARE, PROT_READ | PROT_WRITE);

    for (double end = now() + strtod(arguments[2], NULL); now() < end;) {
        madvise(changing, bytes / CHANGED_SHARE, MADV_DONTNEED);
        memset(changing, 1, bytes / CHANGED_SHARE);
        for (double until = now() + 0.5; now() < until; usleep(200)) {
            /* Past the hooks, so that the profiler's thread has nothing else to do. */
            double before = now();
            SYS(munmap, SYS(mmap, NULL, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), PAGE);
            double took = now() - before;
            longest = took > longest ? took : longest;
        }
    }
    printf("%f %f\n", longest * 1000, 100 * other_threads_seconds() / (now() - start));
}
