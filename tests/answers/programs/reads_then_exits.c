/* Healthy: it builds a table in a moment, uses it for longer, and leaves it to the system. */
#include "planted.h"

#include <stdlib.h>

char *volatile table[2000];

int main(void)
{
    for (int i = 0; i < 2000; i++)
        table[i] = calloc(1, 20000); // cause
    for (int query = 0; query < 100; query++) {
        free(calloc(1, 100));
        usleep(5000);
    }
}
