/* The size of arrays' elements. Any thread, between thread_enter and thread_leave. */
#pragma once

#include "preload/cuda/driver.h"

/* At least 1, which is also the answer for an array that the driver does not know. */
size_t array_element_bytes(CUarray array);
