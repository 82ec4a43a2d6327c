#include "report/analysis/torch.h"

#include "common/torch.h"
#include "report/analysis/breakdown.h"

static bool hides_tensors(const struct process *process)
{
    array_for_each (space, &process->spaces)
        if (space->kind == KIND_DEVICE &&
            !process_find_space(process, KIND_POOL, space->device, TORCH_POOL))
            array_for_each (site, &space->sites)
                if (site->allocations && is_torch_segment(process->run, site->stack))
                    return true;
    return false;
}

void torch_add_notes(struct run *run)
{
    run_for_each_process (process, run)
        if (hides_tensors(process))
            array_push(&process->notes,
                       intern(&run->strings,
                              "PyTorch reported no tensors, so its memory is shown as the segments "
                              "that it took from CUDA. Either its native caching allocator is off "
                              "(backend:cudaMallocAsync, or no caching), or this version's symbols "
                              "are unknown."));
}
