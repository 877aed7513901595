/* The data files that are embedded at build time (cmake/assets.cmake), by their path in the repository. Their
 * contents last as long as the process and are followed by a NUL. */
#pragma once

#include <jansson.h>

#include "base/text.h"

typedef struct {
    const char *path;
    const char *start, *end;
} Asset;

/* Sorted by path. */
extern const Asset asset_table[];
extern const size_t asset_count;

/* NULL when there is no such file. */
const Asset *asset_find(const char *path);

Text asset_contents(const Asset *asset);

/* For a file that must exist, and one that must also be JSON: otherwise the build is broken, and the process
 * ends. The caller owns the JSON value. */
Text asset_text(const char *path);
json_t *asset_json(const char *path);
