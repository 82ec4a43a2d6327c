#include "report/view/holders.h"

#include "common/holder_kind.h"
#include "report/analysis/category.h"
#include "report/analysis/holders.h"

static struct phrase variable_phrase(const struct holder *holder)
{
    struct phrase phrase = phrase_of("`%s`", holder->path);
    bool has_type = holder->type && strcmp(holder->type, "Tensor") != 0 &&
                    !ends_with(holder->path, ".__traceback__");
    if (has_type || holder->place)
        phrase_add(&phrase, " (%s%s%s)", has_type ? holder->type : "",
                   !holder->place ? ""
                   : has_type     ? " in "
                                  : "in ",
                   holder->place ?: "");
    if (holder->kind == HOLDER_GRAPH)
        phrase_add(&phrase, ", through %s",
                   strstr(holder->path, "[*]") ? "autograd graphs" : "its autograd graph");
    return phrase;
}

struct phrase holder_phrase(const struct holder *holder)
{
    switch (holder->kind) {
    case HOLDER_GARBAGE:
        return phrase_of("garbage that awaits Python's collector (%s objects)",
                         holder->type ?: "its");
    case HOLDER_NATIVE:
        return phrase_of("%s objects that C or C++ code keeps, or that an expression is using",
                         holder->type ?: "Python");
    case HOLDER_OTHERS:
        return phrase_of("other paths");
    case HOLDER_UNEXPLAINED:
        return phrase_of("no path that was found");
    default:
        return variable_phrase(holder);
    }
}

struct phrase search_moment_phrase(const struct holder_search *search)
{
    return search->reason == SEARCH_AT_OOM ? phrase_of("just after the out-of-memory")
           : search->reason == SEARCH_AT_EXIT
               ? phrase_of("as Python began to exit")
               : phrase_of("at %s", time_words(search->time_ns).text);
}

const char *search_remark(const struct holder_search *search)
{
    return search->gaps & GAP_GAVE_UP
               ? "The program has too many objects to search them all, so some paths are missing."
           : search->gaps & GAP_NO_GRAPHS
               ? "A backward pass was running, so gradients and autograd graphs were not followed."
           : search->gaps & GAP_DEEP_GRAPH
               ? "An autograd graph is too deep to follow to its end, so some paths are missing."
               : NULL;
}

struct row holder_row(const struct holder_search *search, const struct holder *holder)
{
    return ROW(NUMBER("time_ns", search->time_ns), TEXT("path", holder->path),
               NUMBER("bytes", holder->held.bytes), NUMBER("blocks", holder->held.blocks),
               TEXT("kind", holder_kind_name(holder->kind)), TEXT("type", holder->type),
               TEXT("function", holder->place));
}

const struct holder_search *process_telling_search(const struct process *process)
{
    const struct holder_search *search = process_search(process);
    if (!search || search->reason == SEARCH_ASKED || process_fatal_oom(process))
        return search;
    SCOPED struct leaks leaks = process_leaks(process, false);
    array_for_each (leak, &leaks)
        if (space_has_tensors(leak->space))
            return search;
    return NULL;
}
