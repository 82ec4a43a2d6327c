/* The C++ allocation operators. */
#pragma once

/* During start-up, before anything is loaded with dlopen. */
void operator_new_init(void);
