/* Allocates in the handler of a fault at the last byte of a function. Another follows at once. */
#include "common.h"

#include <signal.h>
#include <unistd.h>

#define FUNCTION(name, code)                                                       \
    ".globl " name "\n.type " name ", @function\n" name ":\n.cfi_startproc\n" code \
    "\n.cfi_endproc\n.size " name ", . - " name "\n"

void faulting(void);
__asm__(".pushsection .text\n" FUNCTION("faulting", ".fill 16, 1, 0x90\nhlt")
            FUNCTION("following", "ret") ".popsection");

FRAME void on_fault(int number)
{
    hold(1001);
    _exit(number != SIGSEGV);
}

int main(void)
{
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = on_fault}, NULL);
    faulting();
    return 1;
}
