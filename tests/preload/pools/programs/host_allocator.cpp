// Stands in for versions of PyTorch's pinned allocator. NAME is its class, and PADDING moves the
// address within a block's context. As a library, it is the registry.
#include <cstdint>
#include <cstdio>
#include <cuda_runtime_api.h>
#include <memory>
#include <mutex>

namespace c10
{
enum class DeviceType : int8_t { CPU, CUDA };

struct DataPtr {
    void *data;
    std::unique_ptr<void, void (*)(void *)> context;
    int8_t device[2];
};

struct Allocator {
    virtual ~Allocator() = default;
    virtual DataPtr allocate(size_t bytes) = 0;
    virtual bool is_simple_data_ptr(const DataPtr &block) const;
    virtual int last() = 0;
};
} // namespace c10

namespace at
{
struct HostAllocator : c10::Allocator {
};
void setHostAllocator(c10::DeviceType type, HostAllocator *allocator, uint8_t priority);
extern HostAllocator *registered;
} // namespace at

#ifndef NAME
at::HostAllocator *at::registered;

bool c10::Allocator::is_simple_data_ptr(const DataPtr &) const
{
    return false;
}

void at::setHostAllocator(c10::DeviceType, HostAllocator *allocator, uint8_t)
{
    registered = allocator;
}
#else
struct Block {
    std::mutex mutex;
    size_t sizes[1 + PADDING];
    void *address;
};

struct NAME : at::HostAllocator {
    c10::DataPtr allocate(size_t bytes) override
    {
        Block *block = new Block{};
        if (cudaMallocHost(&block->address, 1 << 20) != cudaSuccess || bytes > 1 << 20)
            throw bytes;
        return {block->address, {block, [](void *) { puts("deleted"); }}, {}};
    }
    int last() override
    {
        return 42;
    }
};

int main()
{
    static NAME allocator;
    at::setHostAllocator(c10::DeviceType::CUDA, &allocator, 0);
    at::registered->allocate(700000);
    try {
        at::registered->allocate(2 << 20);
    } catch (size_t) {
        printf("caught %d\n", at::registered->last());
    }
}
#endif
