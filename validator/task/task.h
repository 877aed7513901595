/* A task: the arguments of `solve`, the sizes and inputs to try, a float64 reference and a baseline.
 * docs/tasks.md describes the format. A Task never changes, and any thread may use it. */
#pragma once

#include <jansson.h>

#include "base/arena.h"
#include "base/error.h"
#include "base/hash.h"
#include "kernels/harness/elements.h"
#include "validator/task/expression.h"

enum {
    TASK_MOST_SIZES = 12,
    TASK_MOST_ARGUMENTS = 24,
    TASK_MOST_DIMENSIONS = 6
};

/* A value for each of a task's sizes, in the task's order. */
typedef struct {
    int64_t of[TASK_MOST_SIZES];
} Sizes;

typedef struct {
    const char *name;
    int64_t least, most, multiple_of;
} TaskSize;

typedef enum {
    ARGUMENT_INPUT,
    ARGUMENT_OUTPUT,
    ARGUMENT_SIZE,   /* An int, from an expression over the sizes. */
    ARGUMENT_SCALAR, /* A constant, such as eps. */
} ArgumentRole;

/* What an output holds when the call begins. */
typedef enum {
    START_GARBAGE,
    START_ZEROS,
    START_VALUES, /* It is updated in place, and patterns fill it as they do an input. */
} OutputStart;

typedef struct {
    const char *name;
    ArgumentRole role;
    OutputStart start;
    ElementType type;
    const char *shape[TASK_MOST_DIMENSIONS]; /* Of a buffer: expressions over the sizes. */
    size_t rank;
    const char *expression; /* Of a size. */
    double value;           /* Of a scalar. */
} TaskArgument;

static inline bool argument_has_values(const TaskArgument *argument) {
    return argument->role == ARGUMENT_INPUT || argument->start == START_VALUES;
}

/* An input that only the reference takes: an output as it was before the call, or as the candidate left it.
 */
typedef struct {
    size_t output;
    bool is_given;
} OutputView;

/* One way to fill all the inputs. The first pattern is the default, and the one that is timed. */
typedef struct {
    const char *name;
    bool exact;      /* Every order of summation gives the same result, so no tolerance applies. */
    bool marks_ends; /* An input is high only at its ends, so a sum that drops one is far off. */
    struct PatternValues *values;
} TaskPattern;

typedef struct {
    Sizes sizes;
    size_t pattern;
} TaskCase;

/* A kernel that computes the task rightly in another way than the baseline. It must pass. */
typedef struct {
    const char *name;
    Text source; /* As written, with its includes. */
} TaskVariant;

typedef struct {
    const char **items;
    size_t count;
} StringList;

typedef struct {
    const json_t *definition; /* The whole task as one object, sources included: task_parse gives it back. */
    Sha256 hash;              /* Of all that bears on a verdict, family headers included. */
    const char *name, *title, *description;
    StringList aliases;  /* Other names, such as KernelBench's "21_Sigmoid". */
    StringList keywords; /* Lower-case phrases by which a prompt asks for this task. */
    TaskSize sizes[TASK_MOST_SIZES];
    size_t size_count;
    StringList constraints; /* Expressions that are true of all valid sizes. */
    TaskArgument arguments[TASK_MOST_ARGUMENTS];
    size_t argument_count;
    OutputView views[TASK_MOST_ARGUMENTS]; /* They follow the reference's other arguments. */
    size_t view_count;
    bool is_checker; /* The reference sees the candidate's outputs, so its answers are for that call alone. */
    TaskPattern *patterns;
    size_t pattern_count;
    /* Small cases are cheap enough for the CPU engine, and ascend in cost. Large ones reach the limits. */
    TaskCase *small_cases, *large_cases;
    size_t small_case_count, large_case_count;
    Sizes repeat_sizes; /* Small, and called again and again to catch cached answers. */
    Sizes benchmark_sizes;
    const char *flops; /* An expression: the arithmetic that the task needs. */
    bool tensor_cores; /* Whether its precision lets it gain from them. */
    /* In these two, each family header stands in place of its #include. */
    Text reference;         /* CUDA that defines `reference`; see kernels/include/kassay_reference.h. */
    Text baseline;          /* CUDA that defines `solve`; may be empty. */
    Text pytorch;           /* A PyTorch problem in place of all from `sizes` on; otherwise empty. */
    bool marks_output;      /* The reference takes its one output as `Answers`: see families/answers.cuh. */
    Text reference_ptx;     /* May be empty. Otherwise the two sources need ptx_reference_expand. */
    const json_t *launch;   /* Of that PTX. */
    const char *decompiles; /* The name of the PTX kernel that a response must equal, or NULL. */
    TaskVariant *variants;
    size_t variant_count;
} Task;

/* The task lives in `arena`, and borrows from `definition`, which must outlive it. */
const Task *task_parse(Arena *arena, const json_t *definition, Error *error);

/* Whether each size is within its range and the task's constraints hold. */
bool task_accepts(const Task *task, const Sizes *sizes, Error *error);

bool task_evaluate(const Task *task, const char *expression, const Sizes *sizes, int64_t *value,
                   Error *error);

/* A buffer's shape at these sizes, and the number of its elements. */
bool task_shape(const Task *task, size_t argument, const Sizes *sizes, int64_t shape[TASK_MOST_DIMENSIONS],
                int64_t *elements, Error *error);

bool task_distribution(const Task *task, size_t pattern, size_t argument, const Sizes *sizes,
                       Distribution *distribution, Error *error);

/* Checks a record's `sizes`, and gives them with 0 for each size that stays free. */
bool task_read_pinned(const Task *task, const json_t *object, Sizes *pinned, Error *error);

/* "m=33 n=65 k=17", and the same as an object. */
const char *task_describe_sizes(Arena *arena, const Task *task, const Sizes *sizes);
json_t *task_sizes_json(const Task *task, const Sizes *sizes);

/* "const float* a, float* c, int n". Those of the reference have `Expected` outputs, and its views. */
const char *task_parameters(Arena *arena, const Task *task, bool of_reference);

/* "y_before" or "y_given" */
const char *task_view_name(Arena *arena, const Task *task, const OutputView *view);

/* In a decompilation, inputs named X_before come last, and hold what the output X holds at the launch. These
 * give the number of arguments in front of them, and an output's such input or else `argument_count`. */
size_t task_kernel_argument_count(const Task *task);
size_t task_earlier_contents(const Task *task, size_t output);

/* "a, c, n" */
const char *task_argument_names(Arena *arena, const Task *task);

/* `extern "C" void solve(const float* a, ...)`, and a prompt that asks a model for it. */
const char *task_signature(Arena *arena, const Task *task);
const char *task_prompt(Arena *arena, const Task *task, const char *target);

/* What users may see: the name, title, description, signature, sizes, arguments and hash. */
json_t *task_summary(const Task *task);

size_t element_size(ElementType type);
const char *element_name(ElementType type);      /* "f16" */
const char *element_cuda_name(ElementType type); /* "half" */

/* By either of those names, or a usual synonym such as "uint8_t". */
bool element_find(Text name, ElementType *type);
