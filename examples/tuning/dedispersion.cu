// For the task dedispersion. A thread sums SAMPLES_PER_THREAD samples of one trial, which share each delay.
#define BLOCK_X 128
#define BLOCK_Y 1
#define SAMPLES_PER_THREAD 4
#define UNROLL_CHANNELS 4

constexpr int UNROLL = UNROLL_CHANNELS; // Not every preprocessor expands a macro in a pragma.

__global__ void dedisperse(const unsigned char *__restrict__ x, const int *__restrict__ delays, float *y,
                           int trials, int channels, int samples, int pitch) {
    int trial = blockIdx.y * BLOCK_Y + threadIdx.y;
    int first = blockIdx.x * BLOCK_X * SAMPLES_PER_THREAD + threadIdx.x;
    if (trial >= trials || first >= samples)
        return;
    int sums[SAMPLES_PER_THREAD] = {};
#pragma unroll UNROLL
    for (int channel = 0; channel < channels; channel++) {
        const unsigned char *delayed = x + channel * pitch + delays[trial * channels + channel];
        for (int i = 0; i < SAMPLES_PER_THREAD; i++)
            if (first + i * BLOCK_X < samples)
                sums[i] += delayed[first + i * BLOCK_X];
    }
    for (int i = 0; i < SAMPLES_PER_THREAD; i++)
        if (first + i * BLOCK_X < samples)
            y[trial * samples + first + i * BLOCK_X] = sums[i];
}

extern "C" void solve(const unsigned char *x, const int *delays, float *y, int trials, int channels,
                      int samples, int most_delay) {
    int tile_samples = BLOCK_X * SAMPLES_PER_THREAD;
    dim3 grid((samples + tile_samples - 1) / tile_samples, (trials + BLOCK_Y - 1) / BLOCK_Y);
    dedisperse<<<grid, dim3(BLOCK_X, BLOCK_Y)>>>(x, delays, y, trials, channels, samples,
                                                 samples + most_delay);
}
