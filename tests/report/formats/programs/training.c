/* training STEPS PAUSE_US: a training loop with round sizes, which tests/support/formats.py
 * repeats. It leaks in keep_for_logging, and exits with status 1 when the device is full. */
#include "include/gpumemtrace.h"

#include <cuda.h>
#include <stdlib.h>
#include <unistd.h>

#define APART __attribute__((noinline))
enum { LAYERS = 8 };

/* In collectives.c, which stands for a library with buffers of its own. */
void collectives_start(void);

static int pause_us;
static CUdeviceptr scores[LAYERS], hidden[LAYERS], gradients[LAYERS];

#define ALLOCATE(pointer, mebibytes)                                        \
    do {                                                                    \
        if (cuMemAlloc(pointer, (size_t)(mebibytes) << 20) != CUDA_SUCCESS) \
            exit(1);                                                        \
        usleep(pause_us);                                                   \
    } while (0)

static APART void load_weights(void)
{
    CUdeviceptr weights;
    for (int layer = 0; layer < LAYERS; layer++)
        ALLOCATE(&weights, 256);
}

static APART void make_optimizer(void)
{
    CUdeviceptr moments;
    for (int layer = 0; layer < LAYERS; layer++)
        ALLOCATE(&moments, 384);
}

static APART void attention(int layer)
{
    ALLOCATE(&scores[layer], 320);
}

static APART void feed_forward(int layer)
{
    ALLOCATE(&hidden[layer], 192);
}

static APART void forward(void)
{
    GPUMEMTRACE_SCOPE("forward");
    for (int layer = 0; layer < LAYERS; layer++) {
        attention(layer);
        feed_forward(layer);
    }
}

static APART void backward(void)
{
    GPUMEMTRACE_SCOPE("backward");
    for (int layer = LAYERS; layer--;) {
        ALLOCATE(&gradients[layer], 128);
        cuMemFree(hidden[layer]);
        cuMemFree(scores[layer]);
        usleep(pause_us);
    }
}

static APART void keep_for_logging(void)
{
    CUdeviceptr outputs;
    ALLOCATE(&outputs, 640);
}

static APART void train_step(void)
{
    GPUMEMTRACE_SCOPE("step");
    forward();
    backward();
    for (int layer = 0; layer < LAYERS; layer++)
        cuMemFree(gradients[layer]);
    keep_for_logging();
}

int main(int argc, char **argv)
{
    CUcontext context;
    void *batch;
    if (argc < 3 || cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) ||
        cuCtxSetCurrent(context) || cuMemAllocHost(&batch, 48 << 20))
        return 2;
    pause_us = atoi(argv[2]);
    collectives_start();
    load_weights();
    make_optimizer();
    for (int step = atoi(argv[1]); step--;)
        train_step();
    return 0;
}
