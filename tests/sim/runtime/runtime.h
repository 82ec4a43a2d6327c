/* The simulated CUDA runtime. Like NVIDIA's it reaches the driver only by dlopen and look-ups, so
 * the driver's ledger covers it. Any thread may call it. */
#pragma once

#include "tests/sim/client/functions.h"

#include <cuda_runtime_api.h>

#pragma GCC visibility push(hidden)
extern struct driver_functions driver;

CUresult runtime_load(void);
/* Loads the driver, and gives the thread a current context if it has none. */
CUresult runtime_enter(void);
/* The two APIs number their errors alike. A failure becomes the thread's last error. */
cudaError_t runtime_result(CUresult result);
#pragma GCC visibility pop

#define EXPORT_AFTER(preparation, name, parameters, expression)                    \
    cudaError_t name parameters                                                    \
    {                                                                              \
        CUresult prepared = preparation;                                           \
        return runtime_result(prepared != CUDA_SUCCESS ? prepared : (expression)); \
    }
#define EXPORT(name, parameters, expression) \
    EXPORT_AFTER(runtime_enter(), name, parameters, expression)
#define EXPORT_WITHOUT_CONTEXT(name, parameters, expression) \
    EXPORT_AFTER(runtime_load(), name, parameters, expression)

/* An export with a parameter named `stream`, and its per-thread twin. */
#define EXPORT_TWINS(name, parameters, expression) \
    EXPORT(name, parameters, expression)           \
    EXPORT(name##_ptsz, parameters, (stream = stream ? stream : CU_STREAM_PER_THREAD, expression))
