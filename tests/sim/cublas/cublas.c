/* Enough of cuBLAS's documented API for the matrix products of PyTorch and llama.cpp. Like the
 * simulated kernels they compute nothing, so they ignore their arguments, and keep no state. Any
 * thread. */
#include <stddef.h>
#include <stdint.h>

enum { STATUS_SUCCESS = 0 };

#define DOES_NOTHING(name)     \
    int name(void)             \
    {                          \
        return STATUS_SUCCESS; \
    }

/* The first argument receives an opaque handle. */
#define MAKES_HANDLE(name)      \
    int name(void **handle)     \
    {                           \
        *handle = (void *)name; \
        return STATUS_SUCCESS;  \
    }

MAKES_HANDLE(cublasCreate_v2)
DOES_NOTHING(cublasDestroy_v2)
DOES_NOTHING(cublasSetStream_v2)
DOES_NOTHING(cublasSetWorkspace_v2)
DOES_NOTHING(cublasSetMathMode)
DOES_NOTHING(cublasSetPointerMode_v2)
DOES_NOTHING(cublasSetSmCountTarget)
DOES_NOTHING(cublasSgemm_v2)
DOES_NOTHING(cublasSgemmEx)
DOES_NOTHING(cublasSgemmStridedBatched)
DOES_NOTHING(cublasGemmEx)
DOES_NOTHING(cublasGemmBatchedEx)
DOES_NOTHING(cublasGemmStridedBatchedEx)
DOES_NOTHING(cublasStrsmBatched)

MAKES_HANDLE(cublasLtMatmulDescCreate)
MAKES_HANDLE(cublasLtMatrixLayoutCreate)
MAKES_HANDLE(cublasLtMatmulPreferenceCreate)
DOES_NOTHING(cublasLtMatmulDescSetAttribute)
DOES_NOTHING(cublasLtMatrixLayoutSetAttribute)
DOES_NOTHING(cublasLtMatmulPreferenceSetAttribute)
DOES_NOTHING(cublasLtMatmulDescDestroy)
DOES_NOTHING(cublasLtMatrixLayoutDestroy)
DOES_NOTHING(cublasLtMatmulPreferenceDestroy)
DOES_NOTHING(cublasLtMatmul)

const char *cublasGetStatusString(int status)
{
    return status == STATUS_SUCCESS ? "success" : "unknown status";
}

int cublasGetMathMode(void *handle, int *mode)
{
    (void)handle;
    *mode = 0;
    return STATUS_SUCCESS;
}

struct heuristic_result {
    uint64_t algorithm[8];
    size_t workspace_bytes;
    int state;
    float waves;
    int reserved[4];
};

int cublasLtMatmulAlgoGetHeuristic(void *handle, void *operation, void *a, void *b, void *c,
                                   void *d, void *preference, int wanted,
                                   struct heuristic_result *results, int *found)
{
    (void)handle, (void)operation, (void)a, (void)b, (void)c, (void)d, (void)preference;
    *found = wanted > 0;
    if (*found)
        *results = (struct heuristic_result){0};
    return STATUS_SUCCESS;
}
