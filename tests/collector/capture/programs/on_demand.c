/* For each number on stdin, allocates and frees that many blocks, keeps 111 bytes, and answers. */
#include "tests/preload/process/programs/common.h"

int main(void)
{
    for (char line[32] = ""; read(0, line, sizeof line - 1) > 0;) {
        churn(strtol(line, NULL, 10));
        hold(111);
        REQUIRE(write(1, "done\n", 5) == 5);
    }
}
