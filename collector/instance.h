/* The process's one collector, for the files that serve collector/inlet/. */
#pragma once

#include "collector/collector.h"
#include "collector/inlet/inlet.h"

extern struct collector the_collector;

/* INLET_DRAIN, with the collector's time brought up to now. */
#define DRAIN(...) INLET_DRAIN(collector_advance(&the_collector, inlet_time_ns()); __VA_ARGS__)
