/* The unwinders of this processor. */
#pragma once

#ifdef __x86_64__
#include "preload/stack/arch/x86_64/native.h"
#endif
