/* Allocates inside dl_iterate_phdr, under its lock, while other threads open and close plugins and
 * the first thread forks. */
#include "common.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ROUNDS = 300 };

#ifdef WITHOUT_FIND_OBJECT
int _dl_find_object(void *address, struct dl_find_object *result)
{
    (void)address, (void)result;
    return -1;
}
#endif

static void *use_plugin(void *path)
{
    size_t bytes = 1000 + (*(char **)path)[0];
    for (int i = 0; i < ROUNDS; i++) {
        void *plugin = dlopen(*(char **)path + 1, RTLD_NOW);
        REQUIRE(plugin);
        KEEP(((void *(*)(size_t))dlsym(plugin, "leak"))(bytes));
        dlclose(plugin);
    }
    return NULL;
}

/* Another thread must be able to take stacks while this one holds the lock. */
static int visit(struct dl_phdr_info *info, size_t size, void *other)
{
    (void)info, (void)size;
    hold(3);
    pthread_barrier_wait(other);
    pthread_barrier_wait(other);
    return 1;
}

static void *answer_visits(void *barrier)
{
    for (int i = 0; i < ROUNDS; i++) {
        pthread_barrier_wait(barrier);
        hold(2);
        pthread_barrier_wait(barrier);
    }
    return NULL;
}

/* Each argument is one character, whose code is added to the size, and a plugin's path. */
int main(int argc, char **argv)
{
    REQUIRE(argc == 3);
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_t threads[3];
    pthread_create(&threads[0], NULL, use_plugin, &argv[1]);
    pthread_create(&threads[1], NULL, use_plugin, &argv[2]);
    pthread_create(&threads[2], NULL, answer_visits, &barrier);
    for (int i = 0; i < ROUNDS; i++) {
        dl_iterate_phdr(visit, &barrier);
        if (i % 30)
            continue;
        int status;
        pid_t child = fork();
        if (child == 0) {
            hold(5000);
            _exit(0);
        }
        REQUIRE(waitpid(child, &status, 0) == child && status == 0);
    }
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
}
