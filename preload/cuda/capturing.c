#include "preload/cuda/capturing.h"

atomic_int open_captures;

/* Streams join a capture through events, so only the driver knows them all. */
bool stream_is_capturing(CUstream stream)
{
    CUstreamCaptureStatus status;
    return stream != CU_STREAM_LEGACY && !usage_has_closed &&
           DRIVER(cuStreamIsCapturing, stream, &status) == CUDA_SUCCESS &&
           status != CU_STREAM_CAPTURE_STATUS_NONE;
}
