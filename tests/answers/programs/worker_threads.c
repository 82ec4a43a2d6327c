/* Four threads serve requests, and the error path forgets its buffer. */
#include "planted.h"

#include <pthread.h>
#include <stdlib.h>

static int is_mended;

static void *serve(void *unused)
{
    for (int request = 0; request < 400; request++) {
        void *volatile reply = malloc(64 << 10); // cause
        usleep(2000);
        if (request % 5 || is_mended)
            free(reply);
    }
    return unused;
}

MAIN
{
    is_mended = IS_MENDED;
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, serve, NULL);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
}
