/* Each GPU's memory by owner. */
#include "report/formats/text/sections.h"

#include "report/view/devices.h"
#include "report/view/spaces.h"

enum { USUAL_OWNERS = 6, USUAL_CONTEXTS = 2 };

static void print_total(struct page *page, const struct breakdown *breakdown)
{
    struct phrase label = phrase_of("in all, as the driver counts it");
    if (breakdown->is_used_estimated)
        label = phrase_of("in all, estimated from the driver's count at %s",
                          time_words(breakdown->polled_ns).text);
    if (breakdown->held_bytes)
        phrase_add(&label, "; this process allocated %s", size_words(breakdown->held_bytes).text);
    page_share(page, breakdown->used_bytes, label.text);
}

void print_shares(struct page *page, const struct process *process,
                  const struct breakdown *breakdown)
{
    size_t owners = 0, rows = page_rows(page, USUAL_OWNERS);
    int64_t other_bytes = 0;
    array_for_each (share, &breakdown->shares) {
        if (share->is_held && owners++ < rows)
            page_share(page, share->bytes, share->owner);
        else if (share->is_held)
            other_bytes += share->bytes;
    }
    if (owners > rows)
        page_share(page, other_bytes, counted_words((int64_t)(owners - rows), "other owner").text);

    struct phrase unknown = {""};
    array_for_each (share, &breakdown->shares) {
        if (share->is_held || !share_is_shown(share))
            continue;
        if (share->bytes == UNKNOWN)
            phrase_list(&unknown, share->owner);
        else
            page_share(
                page, share->bytes,
                phrase_of("%s%s", share->owner, share->is_measured ? " (measured)" : "").text);
    }
    if (*unknown.text)
        page_share(page, UNKNOWN, unknown.text);
    if (breakdown->used_bytes != UNKNOWN)
        print_total(page, breakdown);
    page_remarks(page, (struct subject){ABOUT_BREAKDOWN, process, .breakdown = breakdown});
}

static void print_contexts(struct page *page, const struct process *process, int device)
{
    size_t count = 0, rows = filters_rows(page->filters, USUAL_CONTEXTS);
    array_for_each (context, &process->contexts)
        if (context->device == device && count++ < rows)
            page_stack(
                page,
                phrase_of("   Context made at %s by ", time_words(context->created_ns).text).text,
                context->stack);
    page_more(page, count, rows, "later context");
}

static struct phrase level_phrase(const struct page *page, const struct process *process,
                                  const struct device *device, const struct device_story *story)
{
    struct moment moment = page->filters->at;
    const struct breakdown *breakdown = &story->breakdown;
    if (story->is_idle)
        return phrase_of("no allocations");
    /* The sum of the rows below, where that is known. */
    bool has_total = breakdown->used_bytes != UNKNOWN;
    struct phrase phrase =
        phrase_of("%s%s%s", moment.kind == MOMENT_PEAK ? "peak " : "",
                  breakdown->is_used_estimated ? "about " : "",
                  size_words(has_total ? breakdown->used_bytes : breakdown->held_bytes).text);
    if (device->capacity_bytes > 0)
        phrase_add(&phrase, " of %s", size_words(device->capacity_bytes).text);
    if (!has_total)
        phrase_add(&phrase, " allocated");
    if (moment.kind == MOMENT_PEAK)
        moment.kind = MOMENT_TIME;
    phrase_add(&phrase, " %s%s", moment_phrase(process, moment, breakdown->time_ns).text,
               scope_phrase(breakdown->scope).text);
    return phrase;
}

static void print_device(struct page *page, const struct process *process,
                         const struct device *device)
{
    SCOPED struct device_story story = device_story(process, device, page->filters);
    page_heading(page, STRONG, "GPU %d%s%s: %s%s", device->ordinal, device->name ? ", " : "",
                 device->name ? phrase_fit(device->name, 40, false).text : "",
                 level_phrase(page, process, device, &story).text,
                 stale_remark(process_may_be_stale(process)));
    print_shares(page, process, &story.breakdown);
    page_remarks(page, (struct subject){ABOUT_DEVICE, process, .device = device});
    if (!page->room.is_brief)
        print_contexts(page, process, device->ordinal);
}

/* Where room is short, the leading GPU stands for all. */
void print_devices(struct page *page, const struct process *process)
{
    const struct space *leading = process_leading_space(process);
    bool has_one = !page->room.side_rows && leading && leading->device != NO_DEVICE;
    struct phrase others = {""};
    array_for_each (device, &process->devices) {
        if (!device->is_selected || !device_was_used(process, device))
            continue;
        if (!has_one || device->ordinal == leading->device)
            print_device(page, process, device);
        else
            phrase_list(&others, count_words(device->ordinal).text);
    }
    if (*others.text)
        page_line(page, "For GPU %s, see report.txt", phrase_fit(others.text, 60, false).text);
}
