/* Where the compilers and their headers are. */
#pragma once

#include <limits.h>

#include "base/error.h"

#define COMPILER_PATH "/usr/local/bin:/usr/bin:/bin"
#define HINT_FOR_TOOLCHAIN "`kassay doctor` says how to get it."

typedef struct {
    char root[PATH_MAX];
    char nvrtc[PATH_MAX], ptxas[PATH_MAX];
    char include[PATH_MAX], libraries[PATH_MAX]; /* Folders. */
    /* For native launchers. Each is empty when it is missing. */
    char nvcc[PATH_MAX], host_compiler[PATH_MAX], symbol_lister[PATH_MAX];
    char cutlass[PATH_MAX]; /* The folder that has include/cutlass. */
} Toolkit;

/* Looks under `root` alone when it is not NULL. Otherwise tries $KASSAY_CUDA_ROOT, $CUDA_HOME, an installed
 * kassay's own toolkit, that of the build, and the usual places. The error says how to get one. */
bool toolkit_find(const char *root, Toolkit *toolkit, Error *error);

/* Tries $CUTLASS_PATH, the toolkit's folder, and kassay's own. */
void toolkit_find_cutlass(Toolkit *toolkit);

/* The first thing that a native build needs and this machine lacks, or NULL. */
const char *toolkit_native_lack(const Toolkit *toolkit);
