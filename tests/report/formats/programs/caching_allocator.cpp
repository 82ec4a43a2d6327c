// Allocates through a function that is named like PyTorch's caching allocator.
#include <cstdlib>

namespace c10::cuda::CUDACachingAllocator
{
__attribute__((noinline)) static void *take(std::size_t bytes)
{
    return std::malloc(bytes);
}
} // namespace c10::cuda::CUDACachingAllocator

int main()
{
    std::free(c10::cuda::CUDACachingAllocator::take(1234567));
}
