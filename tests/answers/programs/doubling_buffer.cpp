// Healthy: a workspace doubles until it fits the largest input, and is then reused.
#include "planted.h"

int main()
{
    void *workspace = nullptr;
    size_t room = 0;
    for (size_t input = 1; input <= 300; input++) {
        size_t needed = (input < 200 ? input : 200) * MIB;
        if (needed > room) {
            cudaFree(workspace);
            workspace = device_block(room = 2 * needed); // cause
        }
        usleep(3000);
    }
    cudaFree(workspace);
}
