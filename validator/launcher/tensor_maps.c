/* cuTensorMapEncodeTiled, the one part of the Driver API that kernels cannot do without. */
#include "validator/launcher/runtime.h"

/* Its arguments. */
enum {
    ENCODED,
    TYPE,
    RANK,
    ADDRESS,
    SIZES,
    STRIDES,
    BOX,
    STEPS,
    INTERLEAVE,
    SWIZZLE,
    PROMOTION,
    FILL
};

/* False has ended the call. */
static bool read_map(Launcher *launcher, const uint64_t *at, TensorMap *map) {
    *map = (TensorMap){
        .address = at[ADDRESS],
        .rank = map_small_field(at[RANK]),
        .type = map_small_field(at[TYPE]),
        .interleave = map_small_field(at[INTERLEAVE]),
        .swizzle = map_small_field(at[SWIZZLE]),
        .promotion = map_small_field(at[PROMOTION]),
        .fills_nan = map_small_field(at[FILL]),
    };
    size_t rank = map->rank <= MOST_TENSOR_RANK ? map->rank : 0;
    uint32_t steps[MOST_TENSOR_RANK] = {0};
    if (rank > 0 && !(host_read(launcher, at[SIZES], map->sizes, rank * sizeof *map->sizes) &&
                      host_read(launcher, at[BOX], map->box, rank * sizeof *map->box) &&
                      host_read(launcher, at[STEPS], steps, rank * sizeof *steps)))
        return false;
    for (size_t axis = 0; axis < rank; axis++)
        map->steps[axis] = map_small_field(steps[axis]);
    return rank < 2 || host_read(launcher, at[STRIDES], map->strides, (rank - 1) * sizeof *map->strides);
}

/* CUDA_ERROR_INVALID_VALUE has the number of the runtime's error, which the driver does not set. */
static uint64_t refuse(Launcher *launcher, const char *fault) {
    cudaError_t last_error = launcher->call.last_error;
    uint64_t error = fail_api(launcher, cudaErrorInvalidValue, "invalid_launch",
                              "Take another path for the sizes that a tensor map cannot describe.",
                              "cuTensorMapEncodeTiled fails: %s", fault);
    launcher->call.last_error = last_error;
    return error;
}

static uint64_t serve_encode(Launcher *launcher, const Arguments *arguments) {
    Engine *engine = launcher->engine;
    TensorMap map;
    char text[LONGEST_MAP_FAULT], encoded[TENSOR_MAP_BYTES];
    if (!read_map(launcher, arguments->at, &map))
        return 0;
    const char *fault = arguments->at[ENCODED] % TENSOR_MAP_ALIGNMENT != 0
                            ? "the map's own address is not a multiple of 64"
                            : tensor_map_fault(&map, text);
    if (fault)
        return refuse(launcher, fault);
    if (engine->ops->encode_tensor_map == NULL)
        return stop_unsupported(launcher, GAP_FEATURE, "a tensor map, on this engine");
    if (proceed(launcher, engine->ops->encode_tensor_map(engine, &map, encoded)))
        host_write(launcher, arguments->at[ENCODED], encoded, sizeof encoded);
    return cudaSuccess;
}

static uint64_t serve_refuse_entry_point(Launcher *launcher, const Arguments *arguments) {
    char name[LONGEST_QUOTE];
    host_string(launcher, arguments->at[0], name, sizeof name);
    return stop_unsupported(launcher, GAP_FEATURE, "the host code looks up the driver's %s", name);
}

const Service tensor_map_services[] = {
    {"cuTensorMapEncodeTiled", serve_encode},
    {"__kassay_encode_tensor_map", serve_encode},
    {"__kassay_refuse_entry_point", serve_refuse_entry_point},
    {0},
};
