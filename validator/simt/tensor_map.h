/* A tiled tensor map, which tells a bulk copy how to move a box of a tensor. A CUtensorMap's 128 bytes are
 * opaque to programs, and on the CPU engine they hold this. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
    TENSOR_MAP_BYTES = 128,
    TENSOR_MAP_ALIGNMENT = 64,
    MOST_TENSOR_RANK = 5,
    LONGEST_MAP_FAULT = 160,
};

/* In the driver's order. */
typedef enum {
    MAP_U8,
    MAP_U16,
    MAP_U32,
    MAP_S32,
    MAP_U64,
    MAP_S64,
    MAP_F16,
    MAP_F32,
    MAP_F64,
    MAP_BF16,
    MAP_F32_FTZ,
    MAP_TF32,
    MAP_TF32_FTZ,
    MAP_U4,
    MAP_U4_PADDED, /* In shared memory, each 16 elements take 16 bytes. */
    MAP_U6_PADDED,
    MAP_TYPE_COUNT,
} MapType;

typedef enum {
    SWIZZLE_NONE,
    SWIZZLE_32,
    SWIZZLE_64,
    SWIZZLE_128,
    SWIZZLE_COUNT = SWIZZLE_128 + 4, /* The others move more than 16 bytes together. */
} Swizzle;

/* The first dimension is the innermost. The enumerations are the driver's, and may be out of range. */
typedef struct {
    uint64_t address;
    uint64_t sizes[MOST_TENSOR_RANK];
    uint64_t strides[MOST_TENSOR_RANK - 1]; /* In bytes, from the second dimension on. */
    uint32_t box[MOST_TENSOR_RANK];
    uint8_t steps[MOST_TENSOR_RANK];
    uint8_t rank, type, interleave, swizzle, promotion, fills_nan;
    uint8_t has_wide_atoms; /* Set only by tensormap.replace. */
} TensorMap;

_Static_assert(sizeof(TensorMap) <= TENSOR_MAP_BYTES, "It must fit a CUtensorMap");

/* For a field of one byte. What is too large stays out of range. */
static inline uint8_t map_small_field(uint64_t value) {
    return value < UINT8_MAX ? (uint8_t)value : UINT8_MAX;
}

/* For a valid type. */
uint32_t map_type_bits(MapType type);

/* The bytes of the box's innermost dimension in shared memory. */
uint32_t tensor_map_row_bytes(const TensorMap *map);

/* The bytes that a swizzle permutes among themselves. */
uint32_t swizzle_span(Swizzle swizzle);

/* Why the driver would refuse the map, as a clause in `text`; or NULL. */
const char *tensor_map_fault(const TensorMap *map, char text[static LONGEST_MAP_FAULT]);
