/* What differs from one processor to another, for every part of the product. */
#pragma once

#ifdef __x86_64__
#include "common/arch/x86_64/machine.h"
#else
#error "gpumemtrace supports x86-64 Linux only"
#endif
