/* A program linked today asks for glibc 2.34's __libc_start_main. The link sends that call here, and
 * it goes on to the first version, which differs only in running no constructors. We have none. */
    .symver first_start_main, __libc_start_main@GLIBC_2.2.5
    .text
    .globl __wrap___libc_start_main
    .type __wrap___libc_start_main, @function
__wrap___libc_start_main:
    endbr64
    jmp first_start_main@PLT
    .section .note.GNU-stack, "", @progbits
