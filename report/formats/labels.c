#include "report/formats/labels.h"

#include "report/base/unicode.h"
#include "report/formats/phrases.h"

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
    struct phrase label = phrase_of("%s (%s)", command_phrase(process, COMMAND_COLUMNS).text,
                                    process_phrase(process).text);
    return intern(&process->run->strings, label.text);
}
