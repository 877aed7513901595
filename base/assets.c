#include "base/assets.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"

static int compare_path(const void *path, const void *asset) {
    return strcmp(path, ((const Asset *)asset)->path);
}

const Asset *asset_find(const char *path) {
    return bsearch(path, asset_table, asset_count, sizeof asset_table[0], compare_path);
}

Text asset_contents(const Asset *asset) {
    return (Text){asset->start, (size_t)(asset->end - asset->start)};
}

static _Noreturn void broken_build(const char *path, const char *fault) {
    fprintf(stderr, "kassay: the embedded file %s is %s\n", path, fault);
    abort();
}

Text asset_text(const char *path) {
    const Asset *asset = asset_find(path);
    if (asset == NULL)
        broken_build(path, "missing");
    return asset_contents(asset);
}

json_t *asset_json(const char *path) {
    Error error;
    json_t *value = json_parse(asset_text(path), &error);
    if (value == NULL)
        broken_build(path, error.message);
    return value;
}
