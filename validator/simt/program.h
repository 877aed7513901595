/* A module made ready to run: where its variables are, its decoded functions, and what runs reuse. */
#pragma once

#include "validator/simt/decode/code.h"
#include "validator/simt/region.h"
#include "validator/simt/simt.h"

/* A shared address has 32 bits. Like a region, each variable lies in the middle of a slot of its own. */
enum {
    SHARED_SLOT_BITS = 20,
    SHARED_SLOT_MIDDLE = 1 << (SHARED_SLOT_BITS - 1),
    MOST_SHARED_SLOTS = 1 << (32 - SHARED_SLOT_BITS),
    LARGEST_SHARED_VARIABLE = SHARED_SLOT_MIDDLE / 2,
    NULL_SHARED_SLOT = 0,
    DYNAMIC_SHARED_SLOT = 1,  /* Every extern array is a name for this one. */
    RESERVED_SHARED_SLOT = 2, /* The driver's kilobyte, which cooperative groups use. */
    FIRST_STATIC_SHARED_SLOT = 3,
};

/* A local address holds the number of its array, from 1, above its offset in the stack. */
enum {
    LOCAL_ARRAY_SHIFT = 40,
    MOST_LOCAL_ARRAYS = (1 << (WINDOW_BITS - LOCAL_ARRAY_SHIFT)) - 1,
};

typedef struct {
    const PtxFunction *function;
    uint64_t start, size; /* In its frame. */
} LocalArray;

typedef struct {
    /* For each variable that it owns: an address, or for local variables and parameters an offset in a frame.
     */
    uint64_t *places;
    uint64_t frame_bytes;
    Code *code; /* NULL until it first runs. */
} FunctionState;

struct SimtProgram {
    const PtxModule *module;
    SimtMemory *memory;
    bool is_host;
    Arena arena;
    uint64_t charged; /* To the memory's limit, for what runs took from the arena. */
    uint64_t *addresses;
    FunctionState *functions;
    const PtxVariable **shared_variables; /* By slot. */
    size_t shared_slot_count;
    LocalArray *local_arrays;
    size_t local_array_count;
    uint64_t *regions;
    size_t region_count;
    uint64_t *heap_blocks; /* What its kernels allocated, whether or not they freed it. */
    size_t heap_block_count;
    struct Workspace *workspace; /* NULL until the first run. */
};

static inline uint32_t shared_slot_address(size_t slot) {
    return (uint32_t)(slot << SHARED_SLOT_BITS) + SHARED_SLOT_MIDDLE;
}

/* The window that a 32-bit address in this space lies in, or 0. */
static inline uint64_t short_window(PtxSpace space) {
    if (space == PTX_SHARED)
        return SHARED_WINDOW;
    return space == PTX_LOCAL ? LOCAL_WINDOW : space == PTX_PARAM ? PARAMETER_WINDOW : 0;
}

/* Whether each call of its function has its own copy. */
bool variable_is_in_frame(const PtxVariable *variable);

/* The unsized last parameter of a function such as printf, or NULL. It lies just past the end of the frame.
 */
const PtxVariable *variadic_parameter(const PtxFunction *function);

uint64_t function_address(const PtxFunction *function);

/* Decodes the function when it is first asked for. */
Code *program_code(SimtProgram *program, const PtxFunction *function);

/* Zeroed, and as long-lived as the program. */
Row *program_new_rows(SimtProgram *program, size_t count);
