/* The library's first versions, and two more for functions that the library has hooks of. */
#pragma once

#ifndef __ASSEMBLER__
#include "common/arch/x86_64/old_glibc.h"

FIRST_VERSION(dlopen, "2.2.5");
FIRST_VERSION(dlsym, "2.2.5");
#endif
