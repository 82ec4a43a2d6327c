"""Makes one call that CUDA forbids, to show that the simulator notices."""

import ctypes
import os
import sys
import threading
from ctypes import byref, c_int, c_void_p

cuda = ctypes.CDLL("libcuda.so.1")
context, stream, event = c_void_p(), c_void_p(), c_void_p()
cuda.cuInit(0)
cuda.gpusim_permit_context()
cuda.cuDevicePrimaryCtxRetain(byref(context), 0)
cuda.cuCtxSetCurrent(context)
cuda.cuStreamCreate(byref(stream), 0)
cuda.cuEventCreate(byref(event), 0)


def query_during_a_capture(mode):
    def query():
        cuda.cuThreadExchangeStreamCaptureMode(byref(c_int(mode)))
        cuda.cuEventQuery(event)

    cuda.cuStreamBeginCapture_v2(stream, 0)
    thread = threading.Thread(target=query)
    thread.start()
    thread.join()


def in_forked_child():
    if os.fork() == 0:
        cuda.cuCtxSynchronize()
        os._exit(0)
    os.wait()


callback = ctypes.CFUNCTYPE(None, c_void_p)(lambda _: cuda.cuCtxSynchronize())
{
    "broke_a_capture": lambda: query_during_a_capture(0),
    "relaxed_query": lambda: query_during_a_capture(2),
    "in_forked_child": in_forked_child,
    "in_host_callback": lambda: cuda.cuLaunchHostFunc(stream, callback, None),
    "context_without_permit": lambda: cuda.cuDevicePrimaryCtxRetain(byref(context), 0),
    # Runs the driver's exit handler early, by way of the C library's list of them.
    "after_shutdown": lambda: (ctypes.CDLL(None)["__cxa_finalize"](None), cuda.cuCtxSynchronize()),
}[sys.argv[1]]()
