/* Takes liberties with descriptors, and checks that its files hold only its own bytes. */
#include "common.h"

#include <dirent.h>
#include <sys/resource.h>

enum { FILES = 64 };

static void keep_the_collector_busy(void)
{
    for (int i = 0; i < 3; i++, usleep(100000))
        churn(LONG_CHURN);
}

static void list_descriptors(void)
{
    DIR *folder = opendir("/proc/self/fd");
    REQUIRE(folder);
    for (const struct dirent *entry; (entry = readdir(folder));)
        puts(entry->d_name);
    closedir(folder);
}

int main(int argc, char **argv)
{
    list_descriptors();
    fflush(stdout);
    REQUIRE(open("own", O_WRONLY | O_CREAT | O_TRUNC, 0600) == 3);
    REQUIRE(write(3, "mine", 4) == 4);
    if (IS("close all")) {
        for (int descriptor = 0; descriptor < 1024; descriptor++)
            close(descriptor);
        for (int descriptor = 0; descriptor < FILES; descriptor++)
            REQUIRE(open("own", O_WRONLY | O_APPEND) == descriptor);
    }
    if (IS("dup2"))
        for (int descriptor = 0; descriptor < 1000; descriptor++)
            REQUIRE(dup2(3, descriptor) == descriptor);
    if (IS("limit"))
        REQUIRE(setrlimit(RLIMIT_NOFILE, &(struct rlimit){3, 1024}) == 0);
    keep_the_collector_busy();
    hold(111);
    if (IS("close stderr"))
        fclose(stderr);
}
