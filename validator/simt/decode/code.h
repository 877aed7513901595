/* A function as the machine runs it: segments of ops, whose operands are rows in banks. */
#pragma once

#include "validator/simt/alu/alu.h"

typedef struct Machine Machine;
typedef struct Op Op;
typedef struct Segment Segment;

typedef enum {
    BANK_FRAME,   /* Registers that outlive a segment: each call by each warp has its own. */
    BANK_SCRATCH, /* Registers that do not. All warps share these few rows, which so stay in the cache. */
    BANK_CONSTANT,
    STORED_BANKS,
    BANK_SPECIAL = STORED_BANKS, /* The index is a special register's. */
    BANK_STACK,                  /* The address of this offset in the current frame. */
} Bank;

enum {
    SINK_ROW = 0, /* In the scratch bank. */
    SCRATCH_ROWS = 256,
    MOST_OPERANDS = 40,
};

typedef struct {
    uint32_t index;
    uint8_t bank;
    uint8_t bits; /* The row's layout: 1, 32 or 64. */
    bool negated;
} Slot;

typedef struct {
    uint8_t bits;
    char kind; /* 'b', 'u', 's', 'f' for any float, or 'p'. */
} Type;

/* When the run loop may call an op's arithmetic itself. Each level allows what the one before does. */
typedef enum {
    SHORTCUT_NEVER,
    SHORTCUT_WHOLE_WARP, /* It would overwrite the registers of lanes that are elsewhere. */
    SHORTCUT_ALWAYS,
    SHORTCUT_UNREACHABLE,
} Shortcut;

/* The threads that a fence or an atomic concerns. */
typedef enum {
    SCOPE_BLOCK,
    SCOPE_DEVICE,
    SCOPE_COUNT,
    SCOPE_CLUSTER = SCOPE_COUNT, /* It comes to one of the others: see scope_of. */
} Scope;

typedef enum {
    CACHE_USUAL,
    CACHE_READ_ONLY, /* It need not see writes of its own launch. */
    CACHE_BYPASSED,
} CacheUse;

typedef void OpFunction(Machine *machine, const Op *op);

struct Op {
    OpFunction *run;
    const AluOp *alu;
    /* Each has at least three slots. An access's address is inputs[0] plus `offset`. */
    Slot *outputs, *inputs;
    int64_t offset;
    Slot guard;
    bool is_guarded;
    uint8_t shortcut;
    uint8_t output_count, input_count;
    uint8_t variant; /* What `run` makes of it. */
    uint8_t space;   /* A PtxSpace. */
    uint8_t access;  /* An AccessKind. */
    uint8_t scope;   /* A Scope. */
    uint8_t cache;   /* A CacheUse. */
    uint8_t elements;
    Type type;
    bool touches_memory; /* It is a load, a store or an atomic. */
    bool stores_inputs;  /* All but the first. */
    bool is_strong;      /* It is volatile or atomic. */
    bool releases, acquires;
    bool waits; /* A loop repeats it until its result is right. */
    bool starts_segment;
    bool ends_segment;     /* Its lanes may go elsewhere, or wait. */
    bool leaves_function;  /* They never come to the next op. */
    bool needs_whole_warp; /* As the matrix instructions do. */
    bool is_private;       /* No other thread can tell that it ran. */
    bool result_is_read;
    bool repeats_base; /* A shared load whose address register is as an earlier one of its segment saw it. */
    int line;
    const void *detail;
    const PtxOperand *labels; /* Where a branch goes. */
    size_t label_count;
    const PtxInstruction *instruction;
};

/* Ops that a set of lanes runs together, with no other warp or lanes in between. */
struct Segment {
    const Op *ops;
    const Op *last; /* After them: the op that ends the segment, or NULL. */
    uint32_t op_count;
    /* Of the lanes of a warp that went different ways, those at the lowest rank run first. A segment ranks
     * after all that lead to it, and after every loop that it follows, so lanes meet again as soon as they
     * can. */
    uint32_t rank;
    const Segment *next;
    const Segment **targets; /* For each of `last->labels`. */
    bool needs_whole_warp;
    bool ends_in_branch; /* A plain one, which the run loop takes itself. */
    uint32_t computed[ALU_CLASS_COUNT];
    uint64_t flops, tensor_flops; /* Of one lane. */
};

typedef struct {
    const PtxFunction *function;
    Segment *segments; /* The first is the entry. */
    const Segment **by_rank;
    size_t segment_count;
    const Row *constants;
    size_t frame_rows;
    uint64_t frame_bytes;
    bool waits_on_memory; /* Other than shared memory, in a loop. */
    struct Frame *spare_frames;
} Code;
