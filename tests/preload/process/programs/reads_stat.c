/* Opens the file that Python does after a fork, and reads it in ways that Python does not. */
#include "common.h"

static FILE *fork_and_open(void)
{
    pid_t child = fork();
    if (child == 0)
        _exit(0);
    FILE *file = fopen("/proc/self/stat", "r");
    REQUIRE(file && status_of(child) == 0);
    return file;
}

int main(void)
{
    char line[1024] = "";
    FILE *file = fork_and_open();
    /* As std::ifstream does. */
    REQUIRE(read(fileno(file), line, sizeof line - 1) > 0 && fclose(file) == 0);
    printf("%d\n", atoi(line) == getpid());

    file = fork_and_open();
    REQUIRE(setvbuf(file, NULL, _IONBF, 0) == 0);
    REQUIRE(fgets(line, sizeof line, file) && fclose(file) == 0);
    printf("%d\n", atoi(line) == getpid());
}
