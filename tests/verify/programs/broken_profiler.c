/* Stands in for libgpumemtrace.so, and does to the program what $BREAKAGE names. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

__attribute__((constructor)) static void break_the_program(void)
{
    const char *breakage = getenv("BREAKAGE") ?: "";
    if (strcmp(breakage, "crash") == 0)
        abort();
    if (strcmp(breakage, "hang") == 0) {
        FILE *pids = fopen(getenv("HUNG_PIDS"), "a");
        fprintf(pids, "%d\n", getpid());
        fclose(pids);
        for (;;)
            pause();
    }
    if (strcmp(breakage, "start-up") == 0)
        setenv("GPUSIM_DEVICES", "0", 1);
}
