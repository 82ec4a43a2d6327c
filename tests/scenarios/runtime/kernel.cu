/* The one kernel of the runtime scenario. */

template <typename Value> __global__ void scale(Value *values, int count)
{
    int index = blockIdx.x * blockDim.x + threadIdx.x;
    if (index < count)
        values[index] *= 2;
}

extern "C" void launch_scale(float *values, int count)
{
    scale<<<(count + 63) / 64, 64>>>(values, count);
}
