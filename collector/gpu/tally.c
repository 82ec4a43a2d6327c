#include "collector/gpu/tally.h"

struct tally tally_take(const struct gpu *gpu)
{
    struct tally tally = {.probe = gpu_probe(gpu), .transfers = gpu->transfers};
    vector_for_each (kernel, &gpu->kernels.launched)
        vector_push(&tally.kernels, kernel_record(*kernel));
    vector_for_each (error, &gpu->errors.list)
        vector_push(&tally.errors, error->record);
    return tally;
}

static void add_kernel(struct tally *tally, struct capture_kernel kernel, const struct tally *start)
{
    if ((size_t)kernel.id < start->kernels.count) {
        const struct capture_kernel *before = &start->kernels.items[kernel.id];
        kernel.launches -= before->launches;
        kernel.timed_launches -= before->timed_launches;
        kernel.total_ns = kernel.timed_launches ? kernel.total_ns - known_or_zero(before->total_ns)
                                                : CAPTURE_UNKNOWN;
    }
    kernel.id = tally->kernels.count;
    if (kernel.launches)
        vector_push(&tally->kernels, kernel);
}

static void add_error(struct tally *tally, struct capture_error error, const struct tally *start,
                      int64_t start_ns)
{
    if ((size_t)error.id < start->errors.count)
        error.count -= start->errors.items[error.id].count;
    error.id = tally->errors.count;
    error.time_ns = error.time_ns < start_ns ? CAPTURE_UNKNOWN : error.time_ns - start_ns;
    if (error.count)
        vector_push(&tally->errors, error);
}

struct tally tally_since(const struct gpu *gpu, const struct tally *start, uint64_t start_ns)
{
    struct tally tally = {.probe = gpu_probe(gpu), .transfers = gpu->transfers};
    tally.probe.allocations_total -= start->probe.allocations_total;
    tally.probe.oom_total -= start->probe.oom_total;
    tally.probe.kernels_total -= start->probe.kernels_total;
    tally.probe.graph_launches -= start->probe.graph_launches;
    tally.probe.errors_total -= start->probe.errors_total;
    for (int direction = 0; direction < TRANSFER_DIRECTION_COUNT; direction++) {
        tally.transfers.copies[direction] -= start->transfers.copies[direction];
        tally.transfers.bytes[direction] -= start->transfers.bytes[direction];
    }
    vector_for_each (kernel, &gpu->kernels.launched)
        add_kernel(&tally, kernel_record(*kernel), start);
    vector_for_each (error, &gpu->errors.list)
        add_error(&tally, error->record, start, (int64_t)start_ns);
    return tally;
}

void tally_deinit(struct tally *tally)
{
    vector_deinit(&tally->kernels);
    vector_deinit(&tally->errors);
}
