#include "families/reference.cuh"

__global__ void expect(const unsigned char *x, const int *delays, Expected *y, int channels, int samples,
                       int most_delay) {
    int sample = thread_index(), trial = blockIdx.y;
    if (sample >= samples || !is_wanted(trial * samples + sample))
        return;
    int sum = 0;
    for (int channel = 0; channel < channels; channel++)
        sum += x[channel * (samples + most_delay) + sample + delays[trial * channels + channel]];
    y[trial * samples + sample] = exactly(sum);
}

extern "C" void reference(const unsigned char *x, const int *delays, Expected *y, int trials, int channels,
                          int samples, int most_delay) {
    expect<<<dim3(blocks_for_threads(samples), trials), BLOCK>>>(x, delays, y, channels, samples, most_delay);
}
