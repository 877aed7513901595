#include "validator/compile/nvrtc_library.h"

#include <dlfcn.h>
#include <nvrtc.h>
#include <stdio.h>
#include <stdlib.h>

#include "validator/compile/nvrtc_scratch.h"

/* clang-format off */
#define NVRTC_FUNCTIONS(X) \
    X(nvrtcCompileProgram) \
    X(nvrtcCreateProgram) \
    X(nvrtcDestroyProgram) \
    X(nvrtcGetErrorString) \
    X(nvrtcGetPTX) \
    X(nvrtcGetPTXSize) \
    X(nvrtcGetProgramLog) \
    X(nvrtcGetProgramLogSize) \
    X(nvrtcSetPCHHeapSize) \
    X(nvrtcVersion)
/* clang-format on */

struct NvrtcLibrary {
#define DECLARE(name) __typeof__(name) *(name);
    NVRTC_FUNCTIONS(DECLARE)
#undef DECLARE
    char version[24];
};

/* Address space for the front end while it makes or uses a precompiled header. CUB outgrows the default. */
static const size_t pch_heap_bytes = (size_t)512 << 20;

#ifdef KASSAY_SANITIZE
/* NVRTC copies from memory that it has freed, and leaks. Neither is ours to mend. */
// NOLINTBEGIN(bugprone-reserved-identifier)
const char *__asan_default_suppressions(void);
const char *__asan_default_suppressions(void) {
    return "interceptor_via_lib:libnvrtc.so";
}

const char *__lsan_default_suppressions(void);
const char *__lsan_default_suppressions(void) {
    return "leak:libnvrtc.so";
}
// NOLINTEND(bugprone-reserved-identifier)
#endif

/* NVRTC opens its built-ins by name, which finds nothing in a toolkit that is not on the library path. */
static void load_builtins(const Toolkit *toolkit, const char *version) {
    SCOPED_ARENA(arena);
    dlopen(arena_format(&arena, "%s/libnvrtc-builtins.so.%s", toolkit->libraries, version), RTLD_LAZY);
}

NvrtcLibrary *nvrtc_library_new(const Toolkit *toolkit, Error *error) {
    /* It stays loaded: its exit handlers remove files, and its precompiled headers are tied to addresses. */
    void *handle = dlopen(toolkit->nvrtc, RTLD_NOW);
    if (!handle) {
        error_format(error, "cannot load NVRTC: %s", dlerror());
        return NULL;
    }
    if (!nvrtc_scratch_redirect(handle, error))
        return NULL;
    NvrtcLibrary *library = memory_new(1, sizeof *library);
    const char *missing = NULL;
#define LOAD(name)                                                                                           \
    library->name = (__typeof__(name) *)dlsym(handle, #name);                                                \
    missing = library->name ? missing : #name;
    NVRTC_FUNCTIONS(LOAD)
#undef LOAD
    if (missing) {
        error_format(error, "%s has no %s", toolkit->nvrtc, missing);
        free(library);
        return NULL;
    }

    int major = 0, minor = 0;
    library->nvrtcVersion(&major, &minor);
    snprintf(library->version, sizeof library->version, "%d.%d", major, minor);
    load_builtins(toolkit, library->version);
    library->nvrtcSetPCHHeapSize(pch_heap_bytes);
    return library;
}

void nvrtc_library_free(NvrtcLibrary *library) {
    free(library);
}

const char *nvrtc_library_version(const NvrtcLibrary *library) {
    return library->version;
}

static Text fetch(Arena *arena, nvrtcProgram program, nvrtcResult (*get_size)(nvrtcProgram, size_t *),
                  nvrtcResult (*get)(nvrtcProgram, char *)) {
    size_t size = 0;
    if (get_size(program, &size) != NVRTC_SUCCESS)
        return text_of("");
    char *text = arena_new(arena, size + 1, 1);
    get(program, text);
    return text_of(text);
}

bool nvrtc_library_compile(const NvrtcLibrary *library, Arena *arena, const NvrtcInput *input,
                           NvrtcOutput *output, Error *error) {
    *output = (NvrtcOutput){0};
    nvrtcProgram program = NULL;
    nvrtcResult result =
        library->nvrtcCreateProgram(&program, input->text, input->name, (int)input->header_names.count,
                                    input->header_texts.items, input->header_names.items);
    if (result != NVRTC_SUCCESS)
        return error_set(error, "NVRTC: %s", library->nvrtcGetErrorString(result));

    result = library->nvrtcCompileProgram(program, (int)input->options.count, input->options.items);
    output->log = fetch(arena, program, library->nvrtcGetProgramLogSize, library->nvrtcGetProgramLog);
    if (result == NVRTC_SUCCESS)
        output->ptx = fetch(arena, program, library->nvrtcGetPTXSize, library->nvrtcGetPTX);
    library->nvrtcDestroyProgram(&program);

    if (result != NVRTC_SUCCESS && result != NVRTC_ERROR_COMPILATION)
        return error_set(error, "NVRTC: %s: %.*s", library->nvrtcGetErrorString(result),
                         TEXT_ARGS(output->log));
    return true;
}
