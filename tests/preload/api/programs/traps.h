/* A handler that counts the SIGTRAPs of a debugging session. */
#pragma once

#include <signal.h>

static volatile sig_atomic_t traps;

static void count_trap(int signal)
{
    traps += signal == SIGTRAP;
}
