#include "validator/source/extract/language.h"

#include "validator/source/lexer.h"

/* A language is known by two or three tokens in a row, each one of a list. */
typedef struct {
    const char *language;
    Family family;
    const char *tokens[3];
} Mark;

static const Mark marks[] = {
    {"triton", FAMILY_PYTHON, {"triton gluon", ".", "jit autotune"}},
    {"numba", FAMILY_PYTHON, {"cuda", ".", "jit"}},
    {"cute_dsl", FAMILY_PYTHON, {"cute", ".", "kernel jit"}},
    {"tilelang", FAMILY_PYTHON, {"T", ".", "prim_func Kernel"}},
    {"cutile", FAMILY_PYTHON, {"ct", ".", "kernel"}},
    {"helion", FAMILY_PYTHON, {"helion", ".", "kernel"}},
    {"pallas", FAMILY_PYTHON, {"pl", ".", "pallas_call"}},
    {"taichi", FAMILY_PYTHON, {"ti", ".", "kernel"}},
    {"warp", FAMILY_PYTHON, {"wp", ".", "kernel"}},
    {"hip", FAMILY_CPP, {"include", "<hip/hip_runtime.h> \"hip/hip_runtime.h\""}},
    {"opencl", FAMILY_CPP, {"__kernel", "void"}},
    {"metal", FAMILY_CPP, {"include", "<metal_stdlib>"}},
    {"sycl", FAMILY_CPP, {"include", "<sycl/sycl.hpp> <CL/sycl.hpp>"}},
    {"openmp", FAMILY_CPP, {"pragma", "omp", "target"}},
    {"openacc", FAMILY_CPP, {"pragma", "acc", "parallel kernels"}},
    {"ptx", FAMILY_CPP, {"visible", ".", "entry"}},
};

static const char *const kernel_labels[] = {"ptx",   "mojo",  "wgsl", "glsl",   "hlsl",
                                            "metal", "julia", "rust", "fortran"};
static const char other_labels[] =
    "bash sh shell zsh console powershell bat cmd cmake make makefile dockerfile "
    "json yaml toml diff math latex mermaid output log";

const char *language_of_label(Text label) {
    for (size_t i = 0; i < COUNT_OF(kernel_labels); i++)
        if (text_is(label, kernel_labels[i]))
            return kernel_labels[i];
    return NULL;
}

Family family_of(const Block *block) {
    Text text = text_trim(block->text);
    bool starts_as_cuda = text_starts_with(text, "#include") || text_starts_with(text, "__global__");
    if (starts_as_cuda)
        return FAMILY_CPP;
    if (word_is_any(block->label, other_labels) || language_of_label(block->label))
        return FAMILY_OTHER;
    return word_is_any(block->label, "python python3 py triton") || looks_like_python(text) ? FAMILY_PYTHON
                                                                                            : FAMILY_CPP;
}

static bool is_marked(const Token *token, const Mark *mark) {
    for (size_t i = 0; i < COUNT_OF(mark->tokens) && mark->tokens[i]; i++)
        if (!token_is_any(&token[i], mark->tokens[i]))
            return false;
    return true;
}

/* The C++ lexer serves for Python too: it takes a # comment for a directive. A source that includes HIP's
 * header only under an #if is CUDA as well. */
const char *foreign_language_of(Text code, Family family) {
    SCOPED_ARENA(scratch);
    Tokens tokens = lex(&scratch, code);
    for (size_t i = 0; i < tokens.count; i++) {
        const Token *token = &tokens.items[i];
        if (token->in_directive && family == FAMILY_CPP && token_is_any(token, "if ifdef ifndef"))
            return NULL;
        if (token->kind != TOKEN_IDENTIFIER || (token->in_directive && family == FAMILY_PYTHON))
            continue;
        for (size_t m = 0; m < COUNT_OF(marks); m++)
            if (marks[m].family == family && is_marked(token, &marks[m]))
                return marks[m].language;
    }
    return NULL;
}
