/* Where NVRTC, ptxas and the CUDA headers are. */
#pragma once

#include <limits.h>

#include "base/error.h"

typedef struct {
    char root[PATH_MAX];
    char nvrtc[PATH_MAX], ptxas[PATH_MAX];
    char include[PATH_MAX], libraries[PATH_MAX]; /* Folders. */
} Toolkit;

/* Looks under `root` alone when it is not NULL. Otherwise tries $KASSAY_CUDA_ROOT, $CUDA_HOME, an installed
 * kassay's own toolkit, that of the build, and the usual places. The error says how to get one. */
bool toolkit_find(const char *root, Toolkit *toolkit, Error *error);
