/* Keeps the collector thread out of the count by which Python, from 3.12, warns that a process with
 * threads has forked. Any program thread. */
#pragma once

/* In the parent. */
void thread_count_after_fork(void);
