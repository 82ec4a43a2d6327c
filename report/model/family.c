#include "report/model/family.h"

static void **place_of_pid(struct table *latest, const struct process *process, int64_t pid)
{
    uint64_t system = hash_add((uintptr_t)process->boot_id, process->pid_namespace);
    return table_place_of(latest, hash_add(system, pid));
}

void run_link_family(struct run *run)
{
    SCOPED struct table latest = {0};
    run_for_each_process (process, run) {
        process->parent = *place_of_pid(&latest, process, process->parent_pid);
        if (process->sender_pid != UNKNOWN)
            process->sender = *place_of_pid(&latest, process, process->sender_pid);
        void **place = place_of_pid(&latest, process, process->pid);
        struct process *earlier = *place;
        *place = process;
        /* An image with no end record is over, though its pid lives, once that has a later one. */
        if (earlier && earlier->start_ticks == process->start_ticks && !process->is_fork &&
            earlier->ended != ENDED_EXIT && earlier->signal == UNKNOWN) {
            earlier->ended = ENDED_EXEC;
            earlier->next_image = process;
        }
    }
}

const struct process *process_last_image(const struct process *process)
{
    while (process->next_image)
        process = process->next_image;
    return process;
}

bool process_was_dismissed(const struct process *process)
{
    const struct process *sender = process->sender ? process_last_image(process->sender) : NULL;
    return sender && sender->exit_status <= 0 && (sender->ended != ENDED_KILLED || sender->sender);
}

bool process_has_died(const struct process *process)
{
    return process->exit_status > 0 ||
           (process->ended == ENDED_KILLED && !process_was_dismissed(process));
}
