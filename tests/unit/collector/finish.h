/* Ends a test's use of a collector. */
#pragma once

#include "collector/collector.h"

void __lsan_ignore_object(const void *block);

/* A collector lives as long as its process, so it has no destructor. The copy keeps what it holds
 * reachable, which leaves the leak checker to report only what it has lost. */
static inline void finish_collector(struct collector *collector)
{
    collector_check(collector);
    __lsan_ignore_object(memcpy(heap_alloc(sizeof *collector), collector, sizeof *collector));
}
