#include "families/reference.cuh"

__global__ void expect(const float *temperature, const float *power, Expected *next, int rows, int cols,
                       double step, double rx, double ry, double rz, double ambient) {
    int i = thread_index(), row = i / cols, col = i % cols;
    if (row >= rows || !is_wanted(i))
        return;
    double here = temperature[i];
    double vertical =
        double(temperature[row > 0 ? i - cols : i]) + temperature[row < rows - 1 ? i + cols : i];
    double horizontal = double(temperature[col > 0 ? i - 1 : i]) + temperature[col < cols - 1 ? i + 1 : i];
    double inflow = power[i] + vertical * ry + horizontal * rx + ambient * rz;
    double outflow = here * (2 * ry + 2 * rx + rz);
    next[i] = formula(here + step * (inflow - outflow), here + step * inflow);
}

extern "C" void reference(const float *temperature, const float *power, Expected *next, int rows, int cols,
                          float step, float rx, float ry, float rz, float ambient) {
    expect<<<blocks_for_threads(rows * cols), BLOCK>>>(temperature, power, next, rows, cols, step, rx, ry, rz,
                                                       ambient);
}
