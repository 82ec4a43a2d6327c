/* The exit report keeps a process alive after its destructors have run. A thread that then trips
 * over what they destroyed would, without us, have been gone already, and must not change how the
 * process ends. This is the library's only signal handler. Any program thread. */
#pragma once

/* Just before the last finish. From now on, a fault that would kill the process waits for that. */
void late_faults_hold_back(void);
