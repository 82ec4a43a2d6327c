/* For each line that it reads, prints the nanoseconds that one launch of an empty kernel takes.
 * With an argument, those of one call of clock_gettime instead. */
#include "driver.h"

enum { BATCHES = 2000, CALLS_PER_BATCH = 100 };

int main(int argc, char **argv)
{
    (void)argv;
    CUmodule module;
    CUfunction kernel;
    open_device();
    must(FIND(cuModuleLoadData)(&module, "any image") ||
         FIND(cuModuleGetFunction)(&kernel, module, "empty"));
    typeof(cuLaunchKernel) *launch = FIND(cuLaunchKernel);
    typeof(cuStreamSynchronize) *synchronize = FIND(cuStreamSynchronize);

    while (getchar() != EOF) {
        double start_ns = now_ns();
        for (int call = 0; argc > 1 && call < BATCHES * CALLS_PER_BATCH; call++)
            now_ns();
        for (int batch = 0; argc == 1 && batch < BATCHES; batch++) {
            for (int i = 0; i < CALLS_PER_BATCH; i++)
                must(launch(kernel, 1, 1, 1, 32, 1, 1, 0, NULL, NULL, NULL));
            synchronize(NULL);
        }
        printf("%f\n", (now_ns() - start_ns) / BATCHES / CALLS_PER_BATCH);
        fflush(stdout);
    }
}
