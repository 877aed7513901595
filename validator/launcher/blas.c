/* cuBLAS's matrix products. PyTorch computes them, so they are counted and timed as its operators are.
 *
 * A source with no kernel of its own has nothing to be judged for, and is not served. */
#include <string.h>

#include "kernels/harness/values.h"
#include "validator/launcher/tensors.h"

/* The numbers of library_types.h and cublas_api.h. */
enum {
    DATA_FLOAT = 0,
    DATA_DOUBLE = 1,
    DATA_HALF = 2,
    DATA_BFLOAT16 = 14,
    COMPUTE_HALF = 64,
    COMPUTE_FLOAT = 68,
    COMPUTE_DOUBLE = 70,
    MATH_TF32 = 3,
    STATUS_INVALID_VALUE = 7,
};

/* Matrices are stored by columns. */
typedef struct {
    uint64_t address, data_type, leading, stride;
} Matrix;

typedef struct {
    uint64_t transposes_a, transposes_b, m, n, k, alpha, beta;
    Matrix a, b, c;
    uint64_t batches, compute;
} Product;

static uint64_t refuse(Launcher *launcher, const char *form) {
    return stop_unsupported(launcher, GAP_LIBRARY, "the host code leaves work to %s%s", launcher->api, form);
}

static int tensor_type_of(uint64_t data_type) {
    static const int types[] = {[DATA_FLOAT] = KASSAY_FLOAT,
                                [DATA_DOUBLE] = KASSAY_DOUBLE,
                                [DATA_HALF] = KASSAY_HALF,
                                [DATA_BFLOAT16] = KASSAY_BFLOAT16};
    return data_type < COUNT_OF(types) && types[data_type] ? types[data_type] : KASSAY_UNDEFINED;
}

/* False when its leading dimension is too short. */
static bool view_matrix(Launcher *launcher, const Product *product, const Matrix *matrix, uint64_t rows,
                        uint64_t columns, bool is_transposed, KassayTensor *tensor) {
    int leading = (int)matrix->leading;
    *tensor = (KassayTensor){
        .type = tensor_type_of(matrix->data_type),
        .is_cuda = true,
        .rank = 3,
        .data = matrix->address,
        .sizes = {(int)product->batches, (int)rows, (int)columns},
        .strides = {(long)matrix->stride, is_transposed ? leading : 1, is_transposed ? 1 : leading}};
    return leading >= (int)(is_transposed ? columns : rows) && tensor_complete(launcher, tensor);
}

/* The pedantic modes have the next number. */
static bool read_factor(Launcher *launcher, const Product *product, uint64_t address, double *factor) {
    uint64_t compute = product->compute & ~1ULL, bits = 0;
    ElementType type = compute == COMPUTE_HALF     ? ELEMENT_F16
                       : compute == COMPUTE_DOUBLE ? ELEMENT_F64
                                                   : ELEMENT_F32;
    if (compute != COMPUTE_HALF && compute != COMPUTE_FLOAT && compute != COMPUTE_DOUBLE)
        return refuse(launcher, " at a reduced precision");
    bool is_read = host_read(launcher, address, &bits, (size_t)bytes_of_element(type));
    *factor = decode_element(type, bits);
    return is_read;
}

static bool has_kernel(const PtxModule *module) {
    for (size_t i = 0; i < module->function_count; i++)
        if (module->functions[i]->is_kernel)
            return true;
    return false;
}

static uint64_t multiply(Launcher *launcher, const Product *p) {
    if (!has_kernel(launcher->ptx))
        return refuse(launcher, "");
    if (tensor_type_of(p->c.data_type) == KASSAY_UNDEFINED || p->a.data_type != p->c.data_type ||
        p->b.data_type != p->c.data_type)
        return refuse(launcher, " with these types");
    KassayTensor a, b, c;
    double alpha, beta;
    if (!view_matrix(launcher, p, &p->a, p->m, p->k, p->transposes_a, &a) ||
        !view_matrix(launcher, p, &p->b, p->k, p->n, p->transposes_b, &b) ||
        !view_matrix(launcher, p, &p->c, p->m, p->n, false, &c)) {
        cudaError_t last_error = launcher->call.last_error;
        fail_api(launcher, cudaErrorInvalidValue, "out_of_bounds", "cuBLAS stores matrices by columns.",
                 "%s fails and does nothing: a leading dimension is less than its matrix's rows",
                 launcher->api);
        launcher->call.last_error = last_error;
        return STATUS_INVALID_VALUE;
    }
    if (read_factor(launcher, p, p->alpha, &alpha) && read_factor(launcher, p, p->beta, &beta))
        operator_multiply(launcher, &c, &a, &b, beta, alpha);
    return 0;
}

/* All forms list their arguments in one order. Some add a type, and some a stride, to each matrix. */
static uint64_t serve_product(Launcher *launcher, const Arguments *arguments) {
    const char *name = launcher->api + strlen("cublas");
    bool has_types = text_ends_with(text_of(name), "Ex"), has_batches = strstr(name, "Batched") != NULL;
    uint64_t data_type = name[0] == 'H' ? DATA_HALF : name[0] == 'D' ? DATA_DOUBLE : DATA_FLOAT;
    uint64_t compute = name[0] == 'H' ? COMPUTE_HALF : name[0] == 'D' ? COMPUTE_DOUBLE : COMPUTE_FLOAT;
    const uint64_t *at = arguments->at;
    Product product = {at[1], at[2], at[3], at[4], at[5], .alpha = at[6]};
    at += 7;
    Matrix *matrices[] = {&product.a, &product.b, &product.c};
    for (size_t i = 0; i < COUNT_OF(matrices); i++) {
        product.beta = matrices[i] == &product.c ? *at++ : 0;
        matrices[i]->address = *at++;
        matrices[i]->data_type = has_types ? *at++ : data_type;
        matrices[i]->leading = *at++;
        matrices[i]->stride = has_batches ? *at++ : 0;
    }
    product.batches = has_batches ? *at++ : 1;
    product.compute = has_types ? *at : compute;
    return multiply(launcher, &product);
}

static uint64_t serve_create(Launcher *launcher, const Arguments *arguments) {
    return give_word(launcher, arguments->at[0], 1);
}

static uint64_t serve_set_math(Launcher *launcher, const Arguments *arguments) {
    return arguments->at[1] == MATH_TF32 ? refuse(launcher, " in TF32") : 0;
}

static uint64_t serve_get_math(Launcher *launcher, const Arguments *arguments) {
    return give_int(launcher, arguments->at[1], 0);
}

const Service blas_services[] = {
    {"cublasCreate_v2", serve_create},
    {"cublasDestroy_v2", serve_success},
    {"cublasSetStream_v2", serve_success},
    {"cublasSetMathMode", serve_set_math},
    {"cublasGetMathMode", serve_get_math},
    {"cublasHgemm", serve_product},
    {"cublasSgemm_v2", serve_product},
    {"cublasDgemm_v2", serve_product},
    {"cublasGemmEx", serve_product},
    {"cublasHgemmStridedBatched", serve_product},
    {"cublasSgemmStridedBatched", serve_product},
    {"cublasDgemmStridedBatched", serve_product},
    {"cublasGemmStridedBatchedEx", serve_product},
    {0},
};
