#include "families/convolution.cuh"
#include "families/matmul_baseline.cuh"

extern "C" void solve(const float *x, const float *weights, float *y, int batch, int channels, int filters,
                      int height, int width, int window) {
    Patches patches = {x, channels, height, width, window};
    ProductSizes sizes = convolution_sizes(patches, batch, filters);
    launch_product(Filters{weights, sizes.k}, patches, y, sizes);
}
