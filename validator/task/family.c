#include "validator/task/family.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "base/assets.h"
#include "base/buffer.h"

#define FAMILY_INCLUDE "#include \"families/"

static json_t *defaults_by_path;

static void load_defaults(void) {
    defaults_by_path = json_object();
    for (size_t i = 0; i < asset_count; i++) {
        const char *path = asset_table[i].path;
        if (text_starts_with(text_of(path), "kernels/families/") && text_ends_with(text_of(path), ".json"))
            json_object_set_new(defaults_by_path, path, asset_json(path));
    }
}

const json_t *family_defaults(const char *name) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_defaults);
    char path[128];
    snprintf(path, sizeof path, "kernels/families/%s.json", name);
    return json_object_get(defaults_by_path, path);
}

typedef struct {
    Arena *arena;
    Buffer *output;
    bool *included; /* By index in the asset table. It also bounds the recursion. */
    Error *error;
} Expansion;

static bool expand_source(Expansion *expansion, Text source);

static bool expand_include(Expansion *expansion, Text line) {
    size_t start = strlen(FAMILY_INCLUDE);
    Text name = text_cut(text_slice(line, start, text_find(line, start, "\"")), 80);
    const Asset *header =
        asset_find(arena_format(expansion->arena, "kernels/families/%.*s", TEXT_ARGS(name)));
    if (!header)
        return error_set(expansion->error, "there is no header \"families/%.*s\"", TEXT_ARGS(name));
    if (expansion->included[header - asset_table])
        return true;
    expansion->included[header - asset_table] = true;
    return expand_source(expansion, asset_contents(header));
}

static bool expand_source(Expansion *expansion, Text source) {
    Text line;
    while (text_next_line(&source, &line)) {
        if (text_starts_with(line, FAMILY_INCLUDE)) {
            if (!expand_include(expansion, line))
                return false;
        } else if (!text_is(line, "#pragma once")) {
            buffer_append(expansion->output, line);
            buffer_append_char(expansion->output, '\n');
        }
    }
    return true;
}

bool family_expand(Arena *arena, Text source, Text *expanded, Error *error) {
    SCOPED_ARENA(scratch);
    SCOPED_BUFFER(output);
    Expansion expansion = {&scratch, &output, ARENA_ARRAY(&scratch, bool, asset_count), error};
    if (!expand_source(&expansion, source))
        return false;
    *expanded = arena_text(arena, buffer_text(&output));
    return true;
}
