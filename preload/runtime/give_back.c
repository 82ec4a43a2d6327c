#include "preload/runtime/give_back.h"

#include "collector/base/pages.h"
#include "preload/runtime/thread.h"

/* An allocator may ask the kernel for this much more than it was asked for. And less than this is
 * not worth the rest of the run. */
enum { SLACK_BYTES = 4 << 20 };
enum { PAUSE_NS = 1000000, MOST_PAUSES = 50 };

static atomic_int postponements;
static atomic_bool is_done;

void give_back_init(void)
{
    postponements = 0;
    is_done = false;
    /* Those of a forked child's parent are empty, but still take up address space. */
    pages_unmap_all(PAGES_FIGURES);
}

static bool try_to_give_back(void)
{
    if (inlet_is_draining())
        return false;
    bool have_left = threads_give_back();
    if (postponements)
        return false;
    pages_unmap_all(PAGES_FIGURES);
    if (have_left)
        pages_unmap_all(PAGES_STACKS);
    return have_left;
}

/* thread_enter marks a thread and then looks for a failure, with no fence between. The first pause
 * stands in for it: by then, the mark of any thread that has missed the failure can be seen. */
void give_back_now(void)
{
    for (int pauses = 0; !is_done && pauses < MOST_PAUSES; pauses++) {
        SYS(nanosleep, &(struct timespec){.tv_nsec = PAUSE_NS}, NULL);
        is_done = try_to_give_back();
    }
}

/* Asking the kernel covers every kind of limit, and tells a lack of room from other failures. */
bool give_back_would_help(size_t bytes)
{
    size_t held = pages_total(PAGES_FIGURES) + pages_total(PAGES_STACKS) + threads_bytes();
    return held > SLACK_BYTES && (bytes <= held || pages_would_fit(bytes - held)) &&
           !pages_would_fit(bytes + SLACK_BYTES);
}

void give_back_postpone(void)
{
    postponements++;
}

void give_back_allow(void)
{
    postponements--;
}
