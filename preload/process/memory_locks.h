/* Keeps the library's memory out of mlockall, where it would be filled with pages and would use up
 * the program's RLIMIT_MEMLOCK. Any program thread. */
#pragma once

/* mlockall, as the kernel would answer it if we were not there. It sets errno. */
int lock_programs_memory(int flags);
