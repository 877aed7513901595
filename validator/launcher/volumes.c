/* Memory of three dimensions, which is copied and filled one plane at a time. */
#include <string.h>

#include "validator/launcher/runtime.h"

static uint64_t address_in(Launcher *launcher, const struct cudaPitchedPtr *volume, struct cudaPos at) {
    return alias_resolve(launcher, (uintptr_t)volume->ptr) + (at.z * volume->ysize + at.y) * volume->pitch +
           at.x;
}

uint64_t submit_volume_copy(Launcher *launcher, uint64_t description, uint64_t stream) {
    struct cudaMemcpy3DParms copy;
    if (!host_read(launcher, description, &copy, sizeof copy))
        return 0;
    if (copy.srcArray || copy.dstArray)
        return stop_unsupported(launcher, GAP_FEATURE, "a 3-D copy of a cudaArray");
    uint64_t error = cudaSuccess;
    bool is_empty = copy.extent.width == 0 || copy.extent.height == 0;
    for (size_t z = 0; !is_empty && z < copy.extent.depth && !error && is_running(launcher); z++) {
        Transfer plane = {address_in(launcher, &copy.dstPtr, copy.dstPos),
                          copy.dstPtr.pitch,
                          address_in(launcher, &copy.srcPtr, copy.srcPos),
                          copy.srcPtr.pitch,
                          copy.extent.width,
                          .height = copy.extent.height};
        error = submit_copy(launcher, plane, copy.kind, stream);
        copy.dstPos.z++;
        copy.srcPos.z++;
    }
    return error;
}

static uint64_t serve_copy(Launcher *launcher, const Arguments *arguments) {
    return submit_volume_copy(launcher, arguments->at[0], arguments->at[1]);
}

static uint64_t serve_fill(Launcher *launcher, const Arguments *arguments) {
    struct cudaPitchedPtr volume;
    struct cudaExtent extent;
    read_argument(arguments, 0, &volume, sizeof volume);
    read_argument(arguments, 2, &extent, sizeof extent);
    uint64_t error = cudaSuccess;
    bool is_empty = extent.width == 0 || extent.height == 0;
    for (size_t z = 0; !is_empty && z < extent.depth && !error && is_running(launcher); z++) {
        Transfer plane = {address_in(launcher, &volume, (struct cudaPos){0, 0, z}), volume.pitch,
                          .width = extent.width, .height = extent.height, .value = (uint8_t)arguments->at[1]};
        error = submit_fill(launcher, plane, arguments->at[3]);
    }
    return error;
}

static uint64_t serve_allocate(Launcher *launcher, const Arguments *arguments) {
    struct cudaExtent extent;
    read_argument(arguments, 1, &extent, sizeof extent);
    uint64_t volume = arguments->at[0], rows;
    if (__builtin_mul_overflow(extent.height, extent.depth, &rows))
        rows = UINT64_MAX;
    give_word(launcher, volume + offsetof(struct cudaPitchedPtr, xsize), extent.width);
    give_word(launcher, volume + offsetof(struct cudaPitchedPtr, ysize), extent.height);
    return give_rows(launcher, volume, volume + offsetof(struct cudaPitchedPtr, pitch), extent.width, rows);
}

const Service volume_services[] = {
    {"cudaMalloc3D", serve_allocate}, {"cudaMemcpy3D", serve_copy},      {"cudaMemcpy3DAsync", serve_copy},
    {"cudaMemset3D", serve_fill},     {"cudaMemset3DAsync", serve_fill}, {0},
};
