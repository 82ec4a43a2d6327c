/* Contexts on GPUs where the process has no business. */
#include "report/findings/rules.h"

#include "report/view/standing.h"

#include <inttypes.h>
#include <sys/param.h>

static int64_t peak_on(const struct process *process, const struct device *device)
{
    const struct space *space = process_find_space(process, KIND_DEVICE, device->ordinal, NULL);
    return space ? space_peak(space) : 0;
}

/* How many GPUs it has blocks on; `last` gets one of them. */
static size_t gpus_with_blocks(const struct process *process, const struct device **last)
{
    size_t count = 0;
    array_for_each (device, &process->devices) {
        count += peak_on(process, device) > 0;
        *last = peak_on(process, device) ? device : *last;
    }
    return count;
}

/* Another rank that has no other GPU than this one, or NULL. */
static const struct process *rightful_rank(const struct process *process,
                                           const struct device *device)
{
    array_for_each (place, &process->run->processes) {
        const struct process *other = *place;
        const struct device *only = NULL;
        if (process->rank != UNKNOWN && other->rank != UNKNOWN && other->rank != process->rank &&
            other->host == process->host && gpus_with_blocks(other, &only) == 1 && device->uuid &&
            only->uuid == device->uuid)
            return other;
    }
    return NULL;
}

/* Kernels and copies are not counted by device, so they are taken to go where the blocks are. */
static bool is_idle(const struct process *process, const struct device *device)
{
    const struct device *other = NULL;
    if (peak_on(process, device) || device->imported_peak_bytes > 0 ||
        process->ended == ENDED_RUNNING || process_has_failed(process))
        return false;
    if (gpus_with_blocks(process, &other))
        return true;
    if (process->probe.kernels_total > 0 || process->probe.allocations_total > 0)
        return false;
    array_for_each (each, &process->run->processes)
        if (gpus_with_blocks(*each, &other))
            return true;
    return false;
}

static void examine_context(struct inquiry *inquiry, const struct device *device,
                            const struct context *context)
{
    const struct process *process = inquiry->process;
    const struct device *other = NULL;
    int64_t blocks = peak_on(process, device);
    bool has_another = gpus_with_blocks(process, &other) > (blocks > 0);
    const struct process *owner = has_another ? rightful_rank(process, device) : NULL;
    if (!owner && !is_idle(process, device))
        return;
    bool is_measured = context->bytes > 0;
    struct finding *finding = add_finding(
        inquiry, FINDING_STRAY_CONTEXT, sentence(inquiry, "device:%d", device->ordinal),
        is_measured || blocks ? MAX(context->bytes, 0) + blocks : UNKNOWN, context->stack);
    finding->title = sentence(inquiry, "A stray context on GPU %d", device->ordinal);
    struct phrase evidence = owner ? phrase_of("That GPU belongs to rank %" PRId64, owner->rank)
                                   : phrase_of("The process allocated nothing there");
    if (is_measured)
        phrase_add(&evidence, ", and the context took %s", size_words(context->bytes).text);
    if (blocks)
        phrase_add(&evidence, ". This process also put %s there", size_words(blocks).text);
    finding->evidence = sentence(inquiry, "%s.", evidence.text);
    add_line(finding, "made by", NULL, context->stack);
    finding->next_step =
        !has_another ? "Keep this process from calling CUDA, as by CUDA_VISIBLE_DEVICES=\"\"."
        : context->stack && context->stack->has_python
            ? "Choose the device before this line, as by torch.cuda.set_device, and give "
              "torch.load a map_location; or show each process one GPU with CUDA_VISIBLE_DEVICES."
            : "Call cudaSetDevice before this line, or show each process one GPU with "
              "CUDA_VISIBLE_DEVICES.";
}

void find_stray_contexts(struct inquiry *inquiry)
{
    array_for_each (device, &inquiry->process->devices) {
        const struct context *first = NULL;
        array_for_each (context, &inquiry->process->contexts)
            first = first ?: context->device == device->ordinal ? context : NULL;
        if (first && device->is_selected)
            examine_context(inquiry, device, first);
    }
}
