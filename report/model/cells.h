/* Calls the cells of IPython and Jupyter what their users call them. One thread. */
#pragma once

#include "report/model/model.h"

/* Once all captures are loaded: the file of each frame in a cell becomes "In[2]", or "cell" if its
 * number is not on record. */
void name_cells(struct run *run);
