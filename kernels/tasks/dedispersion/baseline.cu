__global__ void dedisperse(const unsigned char *x, const int *delays, float *y, int channels, int samples,
                           int pitch) {
    int sample = blockIdx.x * blockDim.x + threadIdx.x;
    if (sample >= samples)
        return;
    delays += blockIdx.y * channels;
    float sum = 0;
    for (int channel = 0; channel < channels; channel++)
        sum += x[channel * pitch + sample + delays[channel]];
    y[blockIdx.y * samples + sample] = sum;
}

extern "C" void solve(const unsigned char *x, const int *delays, float *y, int trials, int channels,
                      int samples, int most_delay) {
    dedisperse<<<dim3((samples + 127) / 128, trials), 128>>>(x, delays, y, channels, samples,
                                                             samples + most_delay);
}
