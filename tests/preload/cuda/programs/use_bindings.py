"""Uses cuda-bindings, which asks for the newest ABI of every function."""

from bindings import call
from cuda.bindings import driver

call(driver.cuInit, 0)
lost = call(driver.cuCtxCreate, None, 0, 0)
call(driver.cuMemAlloc, 700)
call(driver.cuCtxDestroy, lost)
call(driver.cuCtxCreate, None, 0, 0)
stream = call(driver.cuStreamCreate, 0)
freed = call(driver.cuMemAlloc, 1_000_000)
call(driver.cuMemAllocAsync, 20_000, stream)
call(driver.cuMemAllocManaged, 3_000, 1)
call(driver.cuMemAllocHost, 400)
call(driver.cuMemFree, freed)
assert driver.cuMemAlloc(1 << 40)[0] == driver.CUresult.CUDA_ERROR_OUT_OF_MEMORY
kernel = call(driver.cuModuleGetFunction, call(driver.cuModuleLoadData, b"image"), b"step")
call(driver.cuLaunchKernel, kernel, 1, 1, 1, 32, 1, 1, 0, stream, 0, 0)
call(driver.cuCtxSynchronize)
