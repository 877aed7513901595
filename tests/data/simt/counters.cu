// Accesses whose costs are known. Each kernel is one block of 64 threads.
#define KERNEL(name) extern "C" __global__ void name(const int *in, int *out, int *zeros)
#define T ((int)threadIdx.x)

KERNEL(coalesced) {
    ((int4 *)out)[T] = ((const int4 *)in)[T % 32];
}

KERNEL(strided) {
    if (T < 16)
        out[T * 32] = in[T * 8] + in[T * 8 + 1];
}

template <int width>
__device__ void read_columns(int *out) {
    __shared__ int tile[64][width];
    tile[T][0] = T;
    __syncthreads();
    out[T] = tile[63 - T][0];
}

KERNEL(conflicted) {
    read_columns<32>(out);
}

KERNEL(padded) {
    read_columns<33>(out);
}

KERNEL(contended) {
    atomicAdd(zeros + T % 4, 1);
}
