/* Names that the exports, the page and `top` give to things. One thread. Strings are interned. */
#pragma once

#include "report/model/model.h"

/* One line of valid UTF-8: control characters and invalid bytes become \xNN. */
const char *printable(struct run *run, const char *text);
/* "python train.py (rank 0, pid 4242)", with a long command cut. It is printable. */
const char *process_label(const struct process *process);
