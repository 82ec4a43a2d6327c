/* Exports what marks a CPython of the given VERSION, and fails if anything of it is called. */
#include "common.h"

#ifndef VERSION
#define VERSION 0x036300f0
#endif

const unsigned long Py_Version = VERSION;

void *PyGILState_GetThisThreadState(void)
{
    abort();
}

int Py_IsFinalizing(void)
{
    abort();
}

void _PyEval_EvalFrameDefault(void)
{
    hold(1001);
    hold(1002);
}

int main(void)
{
    _PyEval_EvalFrameDefault();
}
