// Healthy: sorts ever denser point clouds in one device workspace that is replaced only when too
// small.
#include <chrono>
#include <cstdio>
#include <cuda_runtime_api.h>
#include <new>
#include <thread>

class Workspace
{
    void *data = nullptr;
    size_t capacity = 0;

  public:
    ~Workspace()
    {
        cudaFree(data);
    }
    void *reserve(size_t bytes)
    {
        if (bytes > capacity) {
            cudaFree(data);
            data = nullptr;
            capacity = bytes + bytes / 4;
            if (cudaMalloc(&data, capacity) != cudaSuccess) // cause
                throw std::bad_alloc();
        }
        return data;
    }
};

int main()
{
    Workspace workspace;
    size_t total = 0;
    for (size_t scan = 0; scan < 400; scan++) {
        size_t points = 500'000 + scan * 90'000 + scan * 7919 % 13 * 100'000;
        cudaMemset(workspace.reserve(points * 24), 0, 1024);
        cudaDeviceSynchronize();
        total += points;
        std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
    std::printf("%zu points sorted\n", total);
}
