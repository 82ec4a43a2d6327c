/* Finds the numbers of a Jupyter kernel's cells. Any thread.
 *
 * ipykernel compiles a cell as the file ipykernel_PID/HASH.py, and IPython keeps the text of In[N]
 * in the variable _iN. A hook may not read variables, so it asks the interpreter for a call at a
 * safe point. That call hashes each new text, and so a file gets only a number that ran its text.
 */
#pragma once

#include "common/capture/format.h"

/* It is called outside the profiler. */
typedef void cell_function(uint32_t hash, uint64_t number);

void cells_init(cell_function *announce);
/* For the file of a frame that is new. Between python_reader_begin and python_reader_end. */
void cells_notice(struct capture_text file);
