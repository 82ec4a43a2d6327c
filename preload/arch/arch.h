/* What the library needs of the processor, beyond common/arch. */
#pragma once

#ifdef __x86_64__
#include "preload/arch/x86_64/entry.h"
#include "preload/arch/x86_64/instructions.h"
#include "preload/arch/x86_64/signal_frame.h"
#include "preload/arch/x86_64/thread_storage.h"
#endif
