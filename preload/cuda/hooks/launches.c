/* Hooks that launch kernels. A repeat launch costs a look in a table and one event. */
#include "preload/cuda/capturing.h"
#include "preload/cuda/hook.h"
#include "preload/cuda/loading.h"
#include "preload/cuda/timing.h"
#include "preload/runtime/life.h"

static inline void begin_launch(struct call *call, CUfunction function, CUstream stream)
{
    begin_first_load(call, WORD(function));
    if (settings.kernels == KERNELS_TIMED && !call_is_captured(call, stream))
        timing_begin(call, call_stream(call, stream));
}

static inline void end_launch(struct call *call, CUfunction function, CUstream stream,
                              struct launch_shape shape)
{
    struct gpu_launch launch = {WORD(last_context), shape};
    if (call_succeeded(call) && !call_is_captured(call, stream))
        thread_push_cheaply(call->thread,
                            (struct memory_action){.type = GPU_LAUNCH,
                                                   .address = WORD(function),
                                                   .bytes = WORD(call_stream(call, stream)),
                                                   .payload_bytes = sizeof launch},
                            &launch);
    if (call->timer)
        timing_end(call, call_stream(call, stream), function);
    if (call->first_sight)
        end_load(call);
}

static void report_launches(const struct call *call, const CUDA_LAUNCH_PARAMS *list, unsigned count)
{
    for (unsigned i = 0; i < count && call_succeeded(call); i++) {
        CUcontext context = NULL;
        DRIVER(cuStreamGetCtx, list[i].hStream, &context);
        struct gpu_launch launch = {WORD(context), SHAPE_OF(&list[i])};
        PUSH_WITH(launch, GPU_LAUNCH, .address = WORD(list[i].function),
                  .bytes = WORD(list[i].hStream));
    }
}

// clang-format off
TWIN_HOOK(cuLaunchKernel, , 4000, _ptsz, 7000,
    (CUfunction function, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by,
     unsigned bz, unsigned shared, CUstream stream, void **arguments, void **extra),
    (function, gx, gy, gz, bx, by, bz, shared, stream, arguments, extra),
    begin_launch(call, function, stream),
    end_launch(call, function, stream, (struct launch_shape){gx, gy, gz, bx, by, bz, shared}))
TWIN_HOOK(cuLaunchCooperativeKernel, , 9000, _ptsz, 9000,
    (CUfunction function, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by,
     unsigned bz, unsigned shared, CUstream stream, void **arguments),
    (function, gx, gy, gz, bx, by, bz, shared, stream, arguments),
    begin_launch(call, function, stream),
    end_launch(call, function, stream, (struct launch_shape){gx, gy, gz, bx, by, bz, shared}))
TWIN_HOOK(cuLaunchKernelEx, , 11060, _ptsz, 11060,
    (const CUlaunchConfig *config, CUfunction function, void **arguments, void **extra),
    (config, function, arguments, extra),
    if (config) begin_launch(call, function, config->hStream),
    if (config) end_launch(call, function, config->hStream, SHAPE_OF(config)))
HOOK(cuLaunchCooperativeKernelMultiDevice, , 9000,
    (CUDA_LAUNCH_PARAMS *list, unsigned count, unsigned flags), (list, count, flags),
    NOTHING, report_launches(call, list, count))

/* These take their shape from earlier calls, which we do not follow. */
HOOK(cuLaunch, , 2000, (CUfunction function), (function),
    begin_launch(call, function, NULL), end_launch(call, function, NULL, (struct launch_shape){0}))
HOOK(cuLaunchGrid, , 2000, (CUfunction function, int width, int height), (function, width, height),
    begin_launch(call, function, NULL), end_launch(call, function, NULL, (struct launch_shape){0}))
HOOK(cuLaunchGridAsync, , 2000, (CUfunction function, int width, int height, CUstream stream),
    (function, width, height, stream),
    begin_launch(call, function, stream),
    end_launch(call, function, stream, (struct launch_shape){0}))
// clang-format on
