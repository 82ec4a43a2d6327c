/* Counts its threads after a fork, in the way that Python does from 3.12. */
#include "common.h"

static void fork_and_count(void)
{
    pid_t child = fork();
    if (child == 0)
        _exit(0);
    char line[160] = "";
    FILE *file = fopen("/proc/self/stat", "r");
    REQUIRE(file && fread(line, 1, sizeof line - 1, file) > 0);
    fclose(file);
    const char *field = strrchr(line, ')');
    for (int number = 2; number < 20; number++)
        field = strchr(field, ' ') + 1;
    dprintf(1, "%c thread%s\n", *field, *field == '1' ? "" : "s");
    REQUIRE(status_of(child) == 0);
}

int main(void)
{
    fork_and_count();
    start(churn_for_ever);
    fork_and_count();
}
