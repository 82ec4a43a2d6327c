// Each frame pins a staging block, and a queue keeps them until the end.
#include "planted.h"

#include <deque>

MAIN
{
    std::deque<void *> queue;
    for (int frame = 0; frame < 120; frame++) {
        void *staging;
        cudaMallocHost(&staging, 2 * MIB); // cause
        queue.push_back(staging);
        if (IS_MENDED && queue.size() > 4) {
            cudaFreeHost(queue.front());
            queue.pop_front();
        }
        usleep(8000);
    }
    for (void *staging : queue)
        cudaFreeHost(staging);
}
