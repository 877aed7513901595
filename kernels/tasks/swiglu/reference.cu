#include "families/answers.cuh"

extern "C" void reference(const float *gate, const float *up, Answers y, int rows, int cols) {
    expect_each(y, rows * cols, [=] __device__(int i) {
        // A kernel may take the sigmoid from tanh.
        double product = double(gate[i]) * up[i];
        return Expected{product / (1 + exp(-double(gate[i]))),
                        (FORMULA_ERROR + TANH_ERROR / 2) * fabs(product)};
    });
}
