"""Makes a cuBLAS handle, whose workspace the library allocates through its own runtime."""

from ctypes import byref, c_void_p

from common import finish, load, open_device, skip, used_bytes

driver, cublas = open_device(), load("libcublas.so.13", "libcublas.so.12")
before = used_bytes(driver)
status = cublas.cublasCreate_v2(byref(c_void_p()))
if status:
    skip(f"cublasCreate gives status {status}")
finish(used_bytes=used_bytes(driver), taken_bytes=used_bytes(driver) - before)
