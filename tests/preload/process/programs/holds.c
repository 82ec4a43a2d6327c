/* Holds 111 bytes. With an argument, it first changes to that directory. */
#include "common.h"

int main(int argc, char **argv)
{
    REQUIRE(argc == 1 || chdir(argv[1]) == 0);
    churn(LONG_CHURN);
    hold(111);
}
