/* The deadline of a wait for another thread or process. The wait goes on while the other side makes
 * progress, so slow work is not cut short, but a hung disk or a stopped thread is given up on. It
 * is counted in rounds, not by the clock, so that stopping the whole process uses none of it up.
 * Any thread. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { ROUND_NS = 125000000, PATIENT_ROUNDS = 24 };

/* Zero is fresh. */
struct patience {
    uint64_t progress;
    unsigned idle_rounds;
};

/* Call it before each round of waiting, with a number that changes when there is progress. */
static inline bool patience_lasts(struct patience *patience, uint64_t progress)
{
    if (progress != patience->progress)
        *patience = (struct patience){progress, 0};
    if (patience->idle_rounds == PATIENT_ROUNDS)
        return false;
    patience->idle_rounds++;
    return true;
}

/* The processor time that a thread of this process has used, or 0 if it has gone. */
uint64_t thread_time_ns(int thread);

/* Waits until a bare thread, whose id the kernel clears at `id_word`, has left the process. */
bool patience_wait_for_thread(struct patience *patience, int id, _Atomic uint32_t *id_word);
/* True if the child exits with status 0. It is killed if patience runs out, or after ten minutes.
 * SIGCHLD must be blocked. `each_round` may be NULL. */
bool patience_wait_for_child(int child, void (*each_round)(void));
