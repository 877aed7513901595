/* Infers a bare kernel's geometry from its indexing. For each axis it looks for a variable that is made from
 * blockIdx, for how far one block moves it, and for the bound that the kernel holds it to. */
#include "validator/source/entry/entry.h"
#include "validator/source/entry/writer.h"

enum {
    AXES = 3,
    MOST_VARIABLES = 256,
    LONGEST_EXPRESSION = 96, /* Tokens. */
    SHARED_BYTES_PER_THREAD = 16,
    MOST_STRIDING_BLOCKS = 2048
};

static const char *const axis_names[AXES] = {"x", "y", "z"};

/* A local that depends on one axis of the block's or the thread's index. */
typedef struct {
    Text name;
    int block_axis, thread_axis; /* -1 for none. */
    const char *step;            /* The constant that multiplies blockIdx, or NULL. */
    bool steps_by_block;         /* blockDim multiplies it. */
    bool counts_warps;           /* It is divided by the size of a warp. */
} Index;

typedef struct {
    const char *threads; /* Of a block. */
    const char *step;    /* The elements that one block covers. */
    const char *extent;  /* The elements to cover. */
} Axis;

typedef struct {
    const EntryRequest *request;
    const Fit *kernel;
    const Code *code;
    Span body;
    Index indices[MOST_VARIABLES];
    size_t index_count;
} Study;

/* The axis of `builtin.axis` at this token, or -1. */
static int axis_at(const Token *token, const char *builtin) {
    for (int axis = 0; axis < AXES; axis++)
        if (token_is(token, builtin) && token_is(token + 1, ".") && token_is(token + 2, axis_names[axis]))
            return axis;
    return -1;
}

static bool uses(const Study *study, const char *builtin, int axis) {
    for (size_t i = study->body.first; i < study->body.end; i++)
        if (axis_at(&study->code->tokens[i], builtin) == axis)
            return true;
    return false;
}

static const Index *index_named(const Study *study, const Token *token) {
    for (size_t i = 0; token->kind == TOKEN_IDENTIFIER && !token_is(token - 1, ".") && i < study->index_count;
         i++)
        if (text_equals(study->indices[i].name, token->text))
            return &study->indices[i];
    return NULL;
}

/* A number, or a name at file scope; NULL for anything else. */
static const char *constant_at(const Study *study, const Token *token) {
    bool is_constant =
        token->kind == TOKEN_NUMBER || names_find(&study->request->outline->defined, token->text);
    return is_constant ? arena_format(study->request->arena, "(%.*s)", TEXT_ARGS(token->text)) : NULL;
}

static void note_factor(const Study *study, Index *index, const Token *first, const Token *last) {
    if (index->step == NULL && token_is(last + 1, "*"))
        index->step = constant_at(study, last + 2);
    if (index->step == NULL && token_is(first - 1, "*"))
        index->step = constant_at(study, first - 2);
}

static Span expression_from(const Study *study, size_t first, const char *enders) {
    size_t limit =
        first + LONGEST_EXPRESSION < study->body.end ? first + LONGEST_EXPRESSION : study->body.end;
    return (Span){first, code_find_outside_brackets(study->code, (Span){first, limit}, enders)};
}

static Index read_index(const Study *study, size_t name) {
    Index index = {.name = study->code->tokens[name].text, .block_axis = -1, .thread_axis = -1};
    Span value = expression_from(study, name + 2, "; ,");
    if (code_has(study->code, value, "[ gridDim"))
        return index;
    for (size_t i = value.first; i < value.end; i++) {
        const Token *token = &study->code->tokens[i];
        const Index *earlier = index_named(study, token);
        index.steps_by_block |= token_is(token, "blockDim");
        index.counts_warps |= (token_is(token, "/") && token_is_any(token + 1, "32 warpSize WARP_SIZE")) ||
                              (token_is(token, ">>") && token_is(token + 1, "5")) ||
                              (earlier && earlier->counts_warps);
        if (axis_at(token, "threadIdx") >= 0)
            index.thread_axis = axis_at(token, "threadIdx");
        if (axis_at(token, "blockIdx") >= 0) {
            index.block_axis = axis_at(token, "blockIdx");
            note_factor(study, &index, token, token + 2);
        }
        if (earlier && earlier->thread_axis >= 0)
            index.thread_axis = earlier->thread_axis;
        if (earlier && earlier->block_axis >= 0) {
            index.block_axis = earlier->block_axis;
            index.step = earlier->step;
            index.steps_by_block |= earlier->steps_by_block;
            note_factor(study, &index, token, token);
        }
    }
    return index;
}

static void collect_indices(Study *study) {
    for (size_t i = study->body.first; i < study->body.end && study->index_count < MOST_VARIABLES; i++) {
        if (!token_is(&study->code->tokens[i + 1], "=") || study->code->tokens[i].kind != TOKEN_IDENTIFIER)
            continue;
        Index index = read_index(study, i);
        if (index.block_axis >= 0 || index.thread_axis >= 0)
            study->indices[study->index_count++] = index;
    }
}

static const char *size_parameter_at(const Study *study, const Token *token) {
    const Parameters *parameters = &study->kernel->parameters;
    for (size_t i = 0; i < parameters->count; i++)
        if (parameters->items[i].kind != PARAMETER_POINTER &&
            text_equals(parameters->items[i].name, token->text))
            return spell_link(study->request->arena, study->request->task, study->kernel, i);
    return NULL;
}

/* The product of size parameters that starts here, such as `rows * cols`; NULL for anything else. */
static const char *bound_at(const Study *study, size_t first) {
    Span bound = expression_from(study, first, "&& || ) ; ?");
    const char *product = NULL;
    for (size_t i = bound.first; i < bound.end; i += 2) {
        const char *factor = size_parameter_at(study, &study->code->tokens[i]);
        if (factor == NULL || (i + 1 < bound.end && !token_is(&study->code->tokens[i + 1], "*")))
            return NULL;
        product = arena_format(study->request->arena, "%s * %s", product ? product : "1LL", factor);
    }
    return product;
}

/* The first index of this axis that the kernel compares with its sizes, perhaps with an offset added. */
static const Index *bounded_index(const Study *study, int axis, const char **extent) {
    for (size_t i = study->body.first; i < study->body.end; i++) {
        const Token *token = &study->code->tokens[i];
        size_t comparison = token_is(token + 1, "+") && i + 3 < study->body.end ? i + 3 : i + 1;
        const Index *index =
            token_is_any(&study->code->tokens[comparison], "< >=") ? index_named(study, token) : NULL;
        if (index && index->block_axis == axis && (*extent = bound_at(study, comparison + 1)))
            return index;
    }
    return NULL;
}

static const Index *first_index(const Study *study, int axis) {
    const Index *found = NULL;
    for (size_t i = 0; i < study->index_count; i++) {
        const Index *index = &study->indices[i];
        if (index->block_axis == axis && (found == NULL || (found->thread_axis < 0 && index->steps_by_block)))
            found = index;
    }
    return found;
}

/* A one-dimensional shared array usually has an element for each thread, or for each of 32 warps. */
static const char *threads_of_flat_block(const Study *study) {
    const Code *code = study->code;
    size_t shared = code_find(code, study->body, "__shared__");
    if (shared == study->body.end)
        return code_has(code, study->body, "__shfl_down_sync __shfl_xor_sync") &&
                       !code_has(code, study->body, "__syncthreads")
                   ? "32"
                   : "256";
    Span declaration = expression_from(study, shared, ";");
    const Token *open = &code->tokens[code_find(code, declaration, "[")];
    const char *length = token_is(open, "[") && token_is(open + 2, "]") ? constant_at(study, open + 1) : NULL;
    return length ? arena_format(study->request->arena, "(%s > 32 && %s <= 1024 ? %s : 256)", length, length,
                                 length)
                  : "256";
}

/* Without a bound, a flat index covers the largest buffer, and others the output's axes. */
static const char *likely_extent(const Study *study, int axis, bool is_flat, bool is_row) {
    const Task *task = study->request->task;
    const char *largest = "1";
    const char *along_axis = "1";
    for (size_t i = 0; i < task->argument_count; i++) {
        size_t rank = task->arguments[i].rank;
        if (rank == 0)
            continue;
        largest = arena_format(study->request->arena, "KASSAY_MAX(%s, KASSAY_ELEMENTS(%zu))", largest, i);
        if (task->arguments[i].role == ARGUMENT_OUTPUT && (size_t)axis < rank)
            along_axis = arena_format(study->request->arena, "KASSAY_EXTENT(%zu, %zu)", i,
                                      is_row ? 0 : rank - 1 - (size_t)axis);
    }
    return is_flat && !is_row ? largest : along_axis;
}

/* In `for (j = 0; j < TILE; j += ROWS) tile[threadIdx.y + j]`, ROWS threads share the rows of a tile. */
static const char *threads_of_tile(const Study *study, int axis, const char *tile) {
    const Token *tokens = study->code->tokens;
    const Token *counter = NULL;
    for (size_t i = study->body.first; i + 4 < study->body.end; i++) {
        if (token_is(&tokens[i + 1], "+=") && token_is(&tokens[i + 3], ")"))
            counter = &tokens[i];
        if (counter && axis_at(&tokens[i], "threadIdx") == axis && token_is(&tokens[i + 3], "+") &&
            text_equals(tokens[i + 4].text, counter->text)) {
            const char *stride = constant_at(study, counter + 2);
            return stride ? arena_format(study->request->arena, "KASSAY_MIN(%s, %s)", stride, tile) : tile;
        }
    }
    return tile;
}

static Axis infer_axis(const Study *study, int axis, int thread_axes, bool is_flat) {
    Axis inferred = {.threads = "1", .step = "1", .extent = "1"};
    if (uses(study, "threadIdx", axis))
        inferred.threads = thread_axes == 1 ? threads_of_flat_block(study) : thread_axes == 2 ? "16" : "8";
    if (!uses(study, "blockIdx", axis))
        return inferred;
    const Index *index = bounded_index(study, axis, &inferred.extent);
    if (index == NULL) {
        index = first_index(study, axis);
        bool is_row = is_flat && (index == NULL || (!index->steps_by_block && index->step == NULL));
        inferred.extent = likely_extent(study, axis, is_flat, is_row);
    }
    if (index && index->step && !index->steps_by_block) {
        inferred.step = index->step;
        if (index->thread_axis == axis)
            inferred.threads = index->counts_warps
                                   ? arena_format(study->request->arena, "32 * %s", index->step)
                               : axis == 1 ? threads_of_tile(study, axis, index->step)
                                           : index->step;
    } else if (index && index->steps_by_block && index->counts_warps) {
        inferred.step = arena_format(study->request->arena, "KASSAY_CEIL_DIV(%s, 32)", inferred.threads);
    } else if (index && index->steps_by_block) {
        inferred.step = inferred.threads;
    }
    return inferred;
}

/* Such a kernel is written for a grid that just fills the card, and a larger one would lower its scores. */
static bool strides_over_grid(const Study *study) {
    for (size_t i = study->body.first + 4; i + 4 < study->body.end; i++) {
        const Token *token = &study->code->tokens[i];
        if (axis_at(token, "gridDim") == 0 &&
            ((token_is(token + 3, "*") && token_is(token + 4, "blockDim")) ||
             (token_is(token - 1, "*") && token_is(token - 4, "blockDim"))))
            return true;
    }
    return false;
}

Entry launch_as_inferred(const EntryRequest *request, const Fit *kernel) {
    Arena *arena = request->arena;
    Study *study = ARENA_NEW(arena, Study);
    *study = (Study){.request = request,
                     .kernel = kernel,
                     .code = &request->outline->code,
                     .body = kernel->function->body};
    collect_indices(study);
    int thread_axes = uses(study, "threadIdx", 0) + uses(study, "threadIdx", 1) + uses(study, "threadIdx", 2);
    bool is_flat = !uses(study, "blockIdx", 1) && !uses(study, "blockIdx", 2);
    const char *blocks[AXES], *threads[AXES];
    for (int axis = 0; axis < AXES; axis++) {
        Axis inferred = infer_axis(study, axis, thread_axes, is_flat);
        blocks[axis] = arena_format(arena, "KASSAY_CEIL_DIV(%s, %s)", inferred.extent, inferred.step);
        threads[axis] = inferred.threads;
    }
    if (is_flat && strides_over_grid(study))
        blocks[0] = arena_format(arena, "KASSAY_MIN(%s, %d)", blocks[0], MOST_STRIDING_BLOCKS);
    int shared_bytes = code_has(study->code, study->body, "extern") ? 256 * SHARED_BYTES_PER_THREAD : 0;
    const char *launch =
        arena_format(arena, "%s%s<<<dim3(%s, %s, %s), dim3(%s, %s, %s), %d>>>(%s);",
                     spell_clearing(arena, study->code, request->task, kernel),
                     spell_function(arena, kernel->function), blocks[0], blocks[1], blocks[2], threads[0],
                     threads[1], threads[2], shared_bytes, spell_arguments(arena, request->task, kernel));
    return (Entry){.kind = "bare_kernel",
                   .name = arena_string(arena, kernel->function->name),
                   .statements = text_of(launch),
                   .is_guess = true};
}
