/* Closes stdout and stderr, and runs until stdin is closed. */
#include "common.h"

int main(void)
{
    close(1);
    close(2);
    for (char byte; read(0, &byte, 1) != 0;)
        ;
}
