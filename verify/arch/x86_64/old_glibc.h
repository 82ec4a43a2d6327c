/* The library's first versions, and one more that it reaches in its own way. */
#pragma once

#include "common/arch/x86_64/old_glibc.h"

#ifndef __ASSEMBLER__
FIRST_VERSION(dlsym, "2.2.5");
#endif
