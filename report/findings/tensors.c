/* What a finding about PyTorch's tensors adds: their shape, their holder, and how to let go. */
#include "report/findings/rules.h"

#include "report/analysis/holders.h"
#include "report/view/holders.h"
#include "report/view/tensors.h"

#include <limits.h>

/* Smaller parts of a finding's bytes are not named. */
enum { NOTABLE_PART = 5 };

void add_largest_tensors(struct finding *finding, const struct space *space,
                         const struct reading *reading)
{
    SCOPED struct tensor_groups groups = reading_tensor_groups(space, reading, false);
    int64_t whole = 0;
    array_for_each (group, &groups)
        whole += group->held.bytes;
    if (groups.count && groups.items->shape && groups.items->held.bytes >= whole / NOTABLE_PART)
        add_summary(finding, phrase_of("%s as", size_words(groups.items->held.bytes).text).text,
                    intern(&space->process->run->strings, tensor_group_phrase(groups.items).text));
}

/* The variable or attribute that gathers them. */
static struct phrase container_phrase(const struct holder *holder)
{
    struct phrase stem =
        phrase_of("%.*s", (int)strnlen(holder->path, holder->stem_bytes), holder->path);
    const char *end =
        ends_with(stem.text, "[*]") ? strrchr(stem.text, '[') : strstr(stem.text, ".__");
    return phrase_of("`%.*s`", end ? (int)(end - stem.text) : INT_MAX, stem.text);
}

static bool is_last_error(const struct holder *holder)
{
    return starts_with(holder->path, "sys.last_");
}

bool holder_is_accident(const struct holder *holder)
{
    return holder && (holder->kind == HOLDER_GARBAGE || is_last_error(holder) ||
                      (holder->type && strcmp(holder->type, "traceback") == 0));
}

const char *holder_next_step(struct inquiry *inquiry, const struct holder *holder)
{
    if (!holder || holder->kind > HOLDER_GARBAGE)
        return NULL;
    struct phrase container = container_phrase(holder);
    if (holder->kind == HOLDER_GARBAGE)
        return "They are in a reference cycle, which only a collection frees. Break the cycle, as "
               "with weakref, or call gc.collect() in each step.";
    if (is_last_error(holder))
        return "The last error keeps the variables of its frames. To replace it, run a cell that "
               "fails, such as 1/0; then call gc.collect().";
    if (holder_is_accident(holder))
        return sentence(inquiry,
                        "An exception keeps the variables of every frame that it passed. In %s, "
                        "keep only str(error) or traceback.format_exc().",
                        container.text);
    if (starts_with(holder->path, "Out["))
        return "IPython keeps each cell's result. End such cells with a semicolon. To free them, "
               "run %reset -f out and get_ipython().user_ns_hidden.update(_=0, __=0, ___=0).";
    if (holder->kind == HOLDER_GRAPH)
        return sentence(inquiry,
                        "A result keeps its whole graph. In %s, keep only its .item() or "
                        ".detach(), or compute it under torch.no_grad().",
                        container.text);
    return sentence(inquiry,
                    "Remove from %s what is done with, or bound its size; or keep only .item() or "
                    ".detach().cpu() there.",
                    container.text);
}

const struct holder *add_leak_holders(struct inquiry *inquiry, struct finding *finding,
                                      const struct leak *leak)
{
    struct leak_holders found = leak_holders(leak);
    if (!found.seen_bytes || found.largest->holder->kind >= HOLDER_OTHERS)
        return NULL;
    bool is_early = found.seen_bytes < leak->held.bytes / 2;
    struct phrase when = phrase_of(", when the leak was %s", size_words(found.seen_bytes).text);
    for (size_t i = 0; i < COUNT_OF(found.largest); i++) {
        int64_t bytes = found.largest[i].bytes;
        if (i && bytes <= found.seen_bytes / NOTABLE_PART)
            break;
        bool is_most = bytes >= found.seen_bytes - found.seen_bytes / NOTABLE_PART;
        struct phrase held = phrase_of("%s held by", share_words(bytes, found.seen_bytes).text);
        add_summary(finding, is_most ? "held by" : held.text,
                    sentence(inquiry, "%s%s", holder_phrase(found.largest[i].holder).text,
                             is_early ? when.text : ""));
    }
    return found.largest->holder;
}

const struct holder *add_oom_holder(struct inquiry *inquiry, struct finding *finding,
                                    const struct oom *oom)
{
    const struct holder_search *search = process_search(inquiry->process);
    const struct holder *holder = search ? search->holders.items : NULL;
    if (!holder || search->time_ns < oom->time_ns || holder->kind >= HOLDER_OTHERS ||
        holder->held.bytes < oom->live_bytes / NOTABLE_PART)
        return NULL;
    add_summary(finding, phrase_of("%s held by", size_words(holder->held.bytes).text).text,
                sentence(inquiry, "%s", holder_phrase(holder).text));
    return holder;
}
