#include "families/convolution.cuh"
#include "families/matmul_reference.cuh"

extern "C" void reference(const float *x, const float *weights, Expected *y, int batch, int channels,
                          int filters, int height, int width, int window) {
    Patches patches = {x, channels, height, width, window};
    ProductSizes sizes = convolution_sizes(patches, batch, filters);
    expect_product(Filters{weights, sizes.k}, patches, y, sizes, IN_FLOAT);
}
