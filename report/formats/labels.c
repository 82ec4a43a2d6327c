#include "report/formats/labels.h"

#include "report/base/unicode.h"
#include "report/base/words.h"

#include <inttypes.h>
#include <string.h>

enum { COMMAND_COLUMNS = 60, MAX_BYTES_PER_COLUMN = 4 };

const char *printable(struct run *run, const char *text)
{
    size_t columns = printable_width(text), size = (columns + 4) * MAX_BYTES_PER_COLUMN;
    SCOPED char *copy = allocate(size, 1);
    printable_copy(text, columns, copy, size);
    return intern(&run->strings, copy);
}

const char *process_label(const struct process *process)
{
    char command[2 * COMMAND_COLUMNS * MAX_BYTES_PER_COLUMN] = "", shown[sizeof command];
    for (size_t i = 0; i < process->command.count; i++) {
        const char *word = process->command.items[i];
        size_t used = strlen(command);
        snprintf(command + used, sizeof command - used, "%s%s", i ? " " : "",
                 i ? word : path_name(word));
    }
    printable_copy(command, COMMAND_COLUMNS, shown, sizeof shown);
    SCOPED char *label = process->rank == UNKNOWN
                             ? string_printf("%s (pid %" PRId64 ")", shown, process->pid)
                             : string_printf("%s (pid %" PRId64 ", rank %" PRId64 ")", shown,
                                             process->pid, process->rank);
    return intern(&process->run->strings, label);
}

const char *process_state(const struct process *process)
{
    SCOPED char *state = NULL;
    if (process->ended == ENDED_RUNNING)
        state = string_printf("running");
    else if (process->ended == ENDED_EXEC)
        state = string_printf("replaced by exec");
    else if (process->signal != UNKNOWN)
        state = string_printf("killed by signal %" PRId64, process->signal);
    else if (process->exit_status != UNKNOWN)
        state = string_printf("exited with status %" PRId64, process->exit_status);
    else
        state = string_printf(process->ended == ENDED_EXIT ? "exited" : "killed");
    return intern(&process->run->strings, state);
}
