/* The stderr that the process started with. The root's collector thread holds it in its own table,
 * so that the report arrives even if the program has closed or redirected descriptor 2. */
#pragma once

#include <stdbool.h>

/* During start-up. */
void standard_error_init(void);
/* First thing on a new collector thread: closes the descriptors that it was born with, which would
 * keep the program's pipes open. With `keep`, that stderr becomes its descriptor 2. */
void standard_error_isolate(bool keep);
/* Now and then on the collector thread. Lets go of a pipe or socket that the program has given up,
 * since the other end may be waiting for the end of file. */
void standard_error_review(void);
/* Any thread: 2 if that is still it in the caller's table, else -1. */
int standard_error(void);
