/* Finishes the capture on every way out of a process that we can see. */
#pragma once

/* Registers the exit handlers, once. Not from inside an allocation. */
void finish_install(void);
