/* How every format words a misuse of CUDA. One thread. */
#pragma once

#include "report/base/words.h"
#include "report/model/model.h"

/* "Double free" */
struct phrase error_title(const struct error *error);
/* "cuMemFree of 0x7f00, block of 4.0 MiB (2 times)" */
struct phrase error_phrase(const struct error *error);
