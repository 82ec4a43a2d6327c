/* rounds N: allocates and frees on the device in N rounds, and ends with pthread_exit. */
#include "tests/preload/process/programs/driver.h"

int main(int argc, char **argv)
{
    REQUIRE(argc == 2);
    open_driver();
    for (long rounds = strtol(argv[1], NULL, 10); rounds; rounds--, usleep(130000))
        for (unsigned long long i = 0, block; i < 30000; i++)
            REQUIRE(driver.allocate(&block, 256) == 0 && driver.release(block) == 0);
    pthread_exit(NULL);
}
