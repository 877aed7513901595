/* The rules are those that cuda.h gives for cuTensorMapEncodeTiled. */
#include "validator/simt/tensor_map.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>

enum {
    LONGEST_BOX_SIDE = 256,
    LONGEST_STEP = 8,
    PADDED_BOX_SIDE = 128,
    INTERLEAVE_32 = 2,
    LARGEST_PROMOTION = 3,
};

uint32_t map_type_bits(MapType type) {
    static const uint8_t bits[MAP_TYPE_COUNT] = {8, 16, 32, 32, 64, 64, 16, 32, 64, 16, 32, 32, 32, 4, 4, 6};
    return bits[type];
}

static bool is_padded(const TensorMap *map) {
    return map->type >= MAP_U4_PADDED;
}

uint32_t tensor_map_row_bytes(const TensorMap *map) {
    return is_padded(map) ? map->box[0] : map->box[0] * map_type_bits(map->type) / 8;
}

uint32_t swizzle_span(Swizzle swizzle) {
    return 16U << (swizzle < SWIZZLE_128 ? swizzle : SWIZZLE_128);
}

__attribute__((format(printf, 2, 3))) static const char *say(char *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, LONGEST_MAP_FAULT, format, arguments);
    va_end(arguments);
    return text;
}

static const char *dimension_fault(const TensorMap *map, int axis, uint32_t alignment, char *text) {
    uint64_t stride = axis > 0 ? map->strides[axis - 1] : 0;
    if (map->sizes[axis] == 0 || map->sizes[axis] > UINT64_C(1) << 32)
        return say(text, "globalDim[%d] is %" PRIu64 ", and must be from 1 to 2^32", axis, map->sizes[axis]);
    if (stride % alignment != 0 || stride >= UINT64_C(1) << 40)
        return say(text, "globalStrides[%d] is %" PRIu64 " bytes, and must be a multiple of %u below 2^40",
                   axis - 1, stride, alignment);
    if (map->box[axis] == 0 || map->box[axis] > LONGEST_BOX_SIDE)
        return say(text, "boxDim[%d] is %u, and must be from 1 to %d", axis, map->box[axis],
                   LONGEST_BOX_SIDE);
    if (map->steps[axis] == 0 || map->steps[axis] > LONGEST_STEP)
        return say(text, "elementStrides[%d] must be from 1 to %d", axis, LONGEST_STEP);
    return NULL;
}

static const char *layout_fault(const TensorMap *map, char *text) {
    uint32_t row_bytes = tensor_map_row_bytes(map);
    if (is_padded(map) && (map->box[0] != PADDED_BOX_SIDE || map->sizes[0] % PADDED_BOX_SIDE != 0))
        return "a padded type needs a boxDim[0] of 128, and a globalDim[0] that is a multiple of it";
    if (is_padded(map) && (map->swizzle == SWIZZLE_32 || map->swizzle == SWIZZLE_64))
        return "a padded type takes the 128-byte swizzle or none";
    if (map->type == MAP_U4 && map->sizes[0] % 2 != 0)
        return "a 4-bit type needs an even globalDim[0]";
    if (map->interleave != 0 && map->rank < 3)
        return "an interleaved layout needs at least 3 dimensions";
    if (map->interleave != 0)
        return map->interleave == INTERLEAVE_32 && map->swizzle != SWIZZLE_32
                   ? "the 32-byte interleave needs the 32-byte swizzle"
                   : NULL;
    if (row_bytes % 16 != 0 || row_bytes == 0)
        return say(text, "the box's inner side has %u bytes, which is not a multiple of 16", row_bytes);
    if (map->swizzle != SWIZZLE_NONE && row_bytes > swizzle_span(map->swizzle))
        return say(text, "the box's inner side has %u bytes, which is more than the swizzle's %u", row_bytes,
                   swizzle_span(map->swizzle));
    return NULL;
}

const char *tensor_map_fault(const TensorMap *map, char text[static LONGEST_MAP_FAULT]) {
    if (map->rank == 0 || map->rank > MOST_TENSOR_RANK)
        return "its rank must be from 1 to 5";
    if (map->type >= MAP_TYPE_COUNT || map->interleave > INTERLEAVE_32 || map->swizzle >= SWIZZLE_COUNT ||
        map->promotion > LARGEST_PROMOTION || map->fills_nan > 1)
        return "its type, interleave, swizzle, promotion or fill is none of the driver's";
    if (map->fills_nan && (map->type < MAP_F16 || map->type >= MAP_U4))
        return "only a floating type can be filled with NaN";
    uint32_t alignment = is_padded(map) || map->interleave == INTERLEAVE_32 ? 32 : 16;
    if (map->address % alignment != 0)
        return say(text, "globalAddress is not a multiple of %u", alignment);
    for (int axis = 0; axis < map->rank; axis++)
        if (dimension_fault(map, axis, alignment, text))
            return text;
    return layout_fault(map, text);
}
