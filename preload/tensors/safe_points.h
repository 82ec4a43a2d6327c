/* Decides when to look at Python's objects. The allocator's hooks may not, since they run under its
 * mutex and without the GIL. A safe point is one where the thread has the GIL, and Python itself
 * might start a collection: as a tensor is handed to Python, as an OutOfMemoryError is made, and
 * among the functions that run at exit. */
#pragma once

#include "common/text.h"

#define WRAP_TENSOR "_Z16THPVariable_WrapRKN2at10TensorBaseE"

/* For the Python package, which holds the GIL. It gives the lines of query_add_search, or -ENODATA
 * under HOLDERS=off, -ENOENT before the first tensor and -ENOTSUP for an unknown PyTorch. */
int safe_point_asked(struct text *lines);
