#include "validator/compile/toolkit.h"

#include <glob.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/arena.h"
#include "sandbox/confine.h"

/* Under a root: NVIDIA's installer, its Python wheels, conda, and a distribution's packages. */
static const char *const nvrtc_patterns[] = {"lib64/libnvrtc.so.1[3-9]", "lib/libnvrtc.so.1[3-9]",
                                             "lib/*-linux-gnu/libnvrtc.so.1[3-9]"};
static const char *const header_patterns[] = {"include/cuda_fp16.h", "targets/*/include/cuda_fp16.h"};

static bool find_first(const char *root, const char *const *patterns, size_t count, char path[PATH_MAX]) {
    SCOPED_ARENA(arena);
    for (size_t i = 0; i < count; i++) {
        glob_t matches;
        bool found = glob(arena_format(&arena, "%s/%s", root, patterns[i]), 0, NULL, &matches) == 0 &&
                     realpath(matches.gl_pathv[0], path);
        globfree(&matches);
        if (found)
            return true;
    }
    return false;
}

/* Links stay as they are, since a compiler's driver goes by its name. */
static void find_program(const char *folders, const char *name, char path[PATH_MAX]) {
    SCOPED_ARENA(arena);
    char *rest = arena_string(&arena, text_of(folders));
    for (const char *folder; (folder = strsep(&rest, ":")) != NULL;)
        if (snprintf(path, PATH_MAX, "%s/%s", folder, name) < PATH_MAX && access(path, X_OK) == 0)
            return;
    path[0] = '\0';
}

static void find_native_tools(Toolkit *toolkit) {
    find_program(toolkit->root, "nvvm/bin/cicc", toolkit->nvcc);
    if (toolkit->nvcc[0])
        find_program(toolkit->root, "bin/nvcc", toolkit->nvcc);
    find_program(COMPILER_PATH, "g++", toolkit->host_compiler);
    find_program(COMPILER_PATH, "nm", toolkit->symbol_lister);
}

/* Some images put scripts in the place of the tools. A confined worker has no shell to run them. */
static bool is_script(const char *path) {
    FILE *file = fopen(path, "re");
    if (file == NULL)
        return false;
    bool has_shebang = fgetc(file) == '#';
    fclose(file);
    return has_shebang;
}

static bool find_under(const char *root, Toolkit *toolkit, Error *error) {
    static const char *const ptxas_patterns[] = {"bin/ptxas"};
    *toolkit = (Toolkit){0};
    if (!realpath(root, toolkit->root))
        return error_set_errno(error, "%s", root);
    if (!find_first(toolkit->root, nvrtc_patterns, COUNT_OF(nvrtc_patterns), toolkit->nvrtc))
        return error_set(error, "%s has no NVRTC of CUDA 13 or later", root);
    if (!find_first(toolkit->root, ptxas_patterns, COUNT_OF(ptxas_patterns), toolkit->ptxas))
        return error_set(error, "%s has no bin/ptxas", root);
    if (is_script(toolkit->ptxas))
        return error_set(error, "%s is only a script; name the toolkit that it calls", toolkit->ptxas);
    if (!find_first(toolkit->root, header_patterns, COUNT_OF(header_patterns), toolkit->include))
        return error_set(error, "%s has no CUDA headers", root);

    memcpy(toolkit->libraries, toolkit->nvrtc, PATH_MAX);
    *strrchr(toolkit->libraries, '/') = '\0';
    *strrchr(toolkit->include, '/') = '\0';
    find_native_tools(toolkit);
    return true;
}

static const char *beside_program(Arena *arena, const char *path) {
    char program[PATH_MAX];
    return realpath("/proc/self/exe", program) ? arena_format(arena, "%s/../%s", dirname(program), path)
                                               : NULL;
}

bool toolkit_find(const char *root, Toolkit *toolkit, Error *error) {
    if (root)
        return find_under(root, toolkit, error) || error_prefix(error, "no CUDA toolkit");

    SCOPED_ARENA(arena);
    const char *roots[] = {getenv("KASSAY_CUDA_ROOT"),
                           getenv("CUDA_HOME"),
                           beside_program(&arena, "lib/kassay/cuda"),
                           KASSAY_CUDA_ROOT,
                           "/usr/local/cuda",
                           "/opt/cuda",
                           getenv("CONDA_PREFIX"),
                           "/usr"};
    for (size_t i = 0; i < COUNT_OF(roots); i++)
        if (roots[i] && find_under(roots[i], toolkit, error))
            return true;
    return error_set(error,
                     "found no CUDA 13 toolkit with NVRTC, ptxas and headers: run `sudo kassay-get-toolkit` "
                     "(or `make` in a checkout), or set KASSAY_CUDA_ROOT");
}

void toolkit_find_cutlass(Toolkit *toolkit) {
    SCOPED_ARENA(arena);
    const char *roots[] = {getenv("CUTLASS_PATH"), arena_format(&arena, "%s/cutlass", toolkit->root),
                           beside_program(&arena, "lib/kassay/cutlass"), beside_program(&arena, ".cutlass")};
    for (size_t i = 0; i < COUNT_OF(roots); i++)
        if (roots[i] && access(arena_format(&arena, "%s/include/cutlass/cutlass.h", roots[i]), R_OK) == 0 &&
            realpath(roots[i], toolkit->cutlass))
            return;
    toolkit->cutlass[0] = '\0';
}

const char *toolkit_native_lack(const Toolkit *toolkit) {
    if (!toolkit->nvcc[0])
        return "nvcc";
    if (!toolkit->host_compiler[0] || !toolkit->symbol_lister[0])
        return "g++";
    return confine_has_landlock() ? NULL : "Landlock";
}
