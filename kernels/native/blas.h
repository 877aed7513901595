/* The parameters of the cuBLAS calls that the launcher serves, for their stubs. cuBLAS's own header overloads
 * some of these names, and may be missing. */
#pragma once

extern "C" {

int cublasCreate_v2(void **handle);
int cublasDestroy_v2(void *handle);
int cublasSetStream_v2(void *handle, void *stream);
int cublasSetMathMode(void *handle, int mode);
int cublasGetMathMode(void *handle, int *mode);

#define KASSAY_PRODUCT_OF(...)                                                                               \
    void *, int, int, int, int, int, void *, void *, __VA_ARGS__, void *, __VA_ARGS__, void *, void *,       \
        __VA_ARGS__

/* The macro takes what follows each matrix: its type, its leading dimension and its stride. */
typedef int KassayProduct(KASSAY_PRODUCT_OF(int));
typedef int KassayProducts(KASSAY_PRODUCT_OF(int, long long), int batches);

KassayProduct cublasHgemm, cublasSgemm_v2, cublasDgemm_v2;
KassayProducts cublasHgemmStridedBatched, cublasSgemmStridedBatched, cublasDgemmStridedBatched;
int cublasGemmEx(KASSAY_PRODUCT_OF(int, int), int compute, int algorithm);
int cublasGemmStridedBatchedEx(KASSAY_PRODUCT_OF(int, int, long long), int batches, int compute,
                               int algorithm);
}
