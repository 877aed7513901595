/* What the judge and the Python workers say to each other. validator/pytorch/python/ is the other side.
 *
 * The judge sends an `order`, and gets an `answer`, `findings` or an `error`. Before its answer, a program
 * may send any number of `ask`s. Whatever is not in this table, or lacks a member, is refused.
 *
 *   to          order             details       answer         asks that are legal meanwhile
 *   both        open_window       WindowOrder   WindowAnswer
 *   both        load_harness
 *   both        move              MoveOrder
 *   problem     pose              PoseOrder
 *   problem     rebuild
 *   problem     expect            CaseOrder     Expectation
 *   program     load              LoadOrder                    build, assemble, call, launch, enter
 *   program     construct         BuildModel                   the same
 *   program     prepare           CaseOrder                    the same
 *   program     run               CaseOrder     Delivery       the same
 *   program     repeat            CaseOrder     Variation      the same
 *   program     explain_idleness
 *   program     operate           OperateOrder  Operated
 *
 * `build` and `assemble` get a module's number. Each of the others is served with `move` and `operate`
 * orders, and ends with a `return`. */
#pragma once

#include "validator/engine/testbed.h"
#include "validator/judge/share.h"

/* A PyTorch problem, as one trial poses it. */
typedef struct {
    const char *source;
    const json_t *sizes;    /* The arguments of KernelBot's generate_input, or NULL. */
    const char *precision;  /* NULL leaves the problem's own types. */
    NamedNumbers reduced;   /* The size constants that have other values here. */
    const char **undefined; /* The patterns on which the reference is known to fail. */
    size_t undefined_count;
    bool is_brief; /* Only the first patterns are tried. */
    uint64_t seed;
    int64_t number; /* Stands for the problem's sizes where times are ranked. */
} Posing;

typedef struct {
    const char *source;    /* Empty for a launcher that needs PyTorch's operators. */
    const char *companion; /* CUDA from the response's other blocks, for `load` to build. */
    /* Not NULL when the source is a bare extension: its `function`, and that function's `parameters`. */
    const json_t *extension;
    bool ends_response; /* It may have been cut off. */
    int capability;     /* That Triton and CuTe DSL compile for. */
} ProgramSource;

typedef struct {
    uint64_t bytes;
} WindowOrder;

typedef struct {
    bool is_open;
} WindowAnswer;

typedef struct {
    uint32_t buffer;
    uint64_t total, offset, bytes;
} Piece;

typedef struct {
    bool is_to_python;
    Piece *pieces;
    size_t piece_count;
} MoveOrder;

typedef struct {
    Posing *posing;
    bool is_hollow;
} PoseOrder;

typedef struct {
    PoseOrder problem;
    ProgramSource program;
    int most_shared_bytes, sm_count;
} LoadOrder;

typedef struct {
    bool adopts_weights;
} BuildModel;

typedef struct {
    const char *role;
    int type; /* PyTorch's number, as is every `type` below. */
    int64_t *shape;
    size_t rank;
    double value;
} GivenArgument;

typedef struct {
    CallMode mode;
    const char *pattern;
    uint64_t seed;
    bool is_held, drops_launches;
    GivenArgument *arguments; /* A task's. */
    size_t argument_count;
} CaseOrder;

typedef struct {
    const char *dtype;
    int64_t *shape;
    size_t rank;
    int type; /* Of the flat copy that is compared, as is the count. */
    uint64_t count;
} OutputForm;

typedef struct {
    OutputForm form;
    double absolute, relative;
    double tf32_absolute,
        tf32_relative; /* Added for kernels that multiply in TF32, if the problem allows it. */
    uint64_t strays;
} ExpectedOutput;

/* What both sides say of a call. */
typedef struct {
    int *changed; /* The inputs that it wrote to. */
    size_t changed_count;
    Effort work;
    const char *random_state; /* A hash. A problem that draws no random numbers gives none. */
    double ms;
    bool lacked_memory; /* At some time in this trial, even if it did without. */
} CallAccount;

typedef struct {
    CallAccount account;
    ExpectedOutput *outputs;
    size_t output_count;
    const char *undefined; /* Why there are none. */
    bool has_moved;        /* The first case's answer would fail in this one. */
    double input_bytes, weight_bytes, output_bytes;
} Expectation;

typedef struct {
    CallAccount account;
    OutputForm *outputs;
    size_t output_count;
    uint64_t read_back_bytes;
    uint64_t unexplained_bytes; /* Of tensors that no operator or kernel was seen to write. */
    uint32_t real_launches;     /* Of extensions that were really built. */
} Delivery;

typedef struct {
    bool varies;
} Variation;

typedef struct {
    uint64_t identity, bytes;
    int type;
    const char *name;
    bool is_unwritten, is_hollow, is_on_host;
    int given; /* The task's argument that a hollow storage stands for, or -1. */
} Storage;

/* What a call of an extension and a launch of a Triton kernel share. */
typedef struct {
    uint32_t module;
    Storage *storages;
    size_t storage_count;
    bool is_tuning;
} KernelsAsk;

typedef struct {
    KernelsAsk call;
    const char *function;
    const json_t *arguments, *keywords; /* As validator/launcher/launcher.h has them. */
} CallAsk;

typedef struct {
    uint32_t offset, storage;
    bool begins_map; /* It is the address in a TensorMap, which the engine then encodes in place. */
} Pointer;

/* Its blob is the kernel's parameters, with each pointer as an offset in its storage. */
typedef struct {
    KernelsAsk call;
    const char *function;
    Pointer *pointers;
    size_t pointer_count;
    int64_t grid[3], block[3], cluster[3], shared_bytes;
    bool cooperative;
} LaunchAsk;

typedef struct {
    const char *name;
    const json_t *arguments;
    uint32_t first_buffer; /* Where the results go. */
} OperateOrder;

typedef struct {
    int64_t *sizes, *strides;
    size_t rank, stride_count;
    int type;
    bool is_hollow;
} OperatorResult;

typedef struct {
    OperatorResult *results;
    size_t result_count;
    const char *failure; /* What PyTorch threw. */
} Operated;

extern const Field no_fields[], posing_fields[], program_source_fields[], window_order_fields[],
    window_answer_fields[], move_order_fields[], pose_order_fields[], load_order_fields[],
    build_model_fields[], case_order_fields[], expectation_fields[], delivery_fields[], variation_fields[],
    call_ask_fields[], launch_ask_fields[], operate_order_fields[], operated_fields[];
