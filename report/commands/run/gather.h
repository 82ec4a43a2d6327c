/* What precedes the exit report, so that it leaves no process out in silence. One thread. */
#pragma once

/* As rank 0, gives the other ranks a moment to end. Names the refuges that hold part of the run. */
void gather_run(const char *directory, const char *run_id);
