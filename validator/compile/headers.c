#include "validator/compile/headers.h"

#include <ctype.h>
#include <fnmatch.h>
#include <pthread.h>
#include <string.h>

#include "base/assets.h"
#include "base/file.h"
#include "base/json.h"

static const char include_folder[] = "kernels/include/";

static json_t *tables;

static void load_tables(void) {
    tables = asset_json("validator/data/headers.json");
}

const json_t *headers_table(const char *key) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_tables);
    return json_object_get(tables, key);
}

bool patterns_match(const json_t *patterns, const char *name) {
    for (size_t i = 0; i < json_array_size(patterns); i++)
        if (fnmatch(json_string_value(json_array_get(patterns, i)), name, 0) == 0)
            return true;
    return false;
}

const char *headers_look_up(const char *table, const char *name) {
    const char *key;
    json_t *patterns;
    json_object_foreach((json_t *)headers_table(table), key, patterns) {
        if (patterns_match(patterns, name))
            return key;
    }
    return NULL;
}

bool headers_is_torch(const char *name) {
    return patterns_match(headers_table("torch_folders"), name);
}

static bool torch_has(const char *name) {
    Text words = asset_text("validator/data/torch_headers.txt");
    size_t size = strlen(name);
    for (size_t at = 0; size > 0 && (at = text_find(words, at, name)) < words.size; at++)
        if ((at == 0 || isspace((unsigned char)words.data[at - 1])) &&
            isspace((unsigned char)words.data[at + size]))
            return true;
    return false;
}

bool header_name_escapes(const char *name) {
    return name[0] == '/' || strstr(name, "..") != NULL;
}

static bool is_embedded(Arena *arena, const char *name) {
    return asset_find(arena_format(arena, "%s%s", include_folder, name)) != NULL;
}

const char *headers_stand_in(Arena *arena, const char *name) {
    if (is_embedded(arena, name))
        return name;
    const char *stand_in = headers_look_up("aliases", name);
    return stand_in || !torch_has(name) ? stand_in : "kassay_torch_rest.h";
}

/* The name by which a source includes an asset, or NULL. */
static const char *include_name(const Asset *asset) {
    Text path = text_of(asset->path);
    if (text_starts_with(path, include_folder))
        return asset->path + strlen(include_folder);
    if (text_starts_with(path, "kernels/harness/"))
        return asset->path;
    return NULL;
}

bool headers_define(const char *macro) {
    SCOPED_ARENA(arena);
    const char *directive = arena_format(&arena, "#define %s", macro);
    for (size_t i = 0; i < asset_count; i++) {
        const char *found = include_name(&asset_table[i]) ? strstr(asset_table[i].start, directive) : NULL;
        for (; found; found = strstr(found + 1, directive))
            if (strchr("( \n", found[strlen(directive)]))
                return true;
    }
    return false;
}

static void provide_alias(Arena *arena, const char *name, const char *stand_in, NvrtcInput *input) {
    for (size_t i = 0; i < input->header_names.count; i++)
        if (strcmp(input->header_names.items[i], name) == 0)
            return;
    nvrtc_input_add_header(arena, input, name, arena_format(arena, "#include <%s>\n", stand_in));
}

/* A header that is absent, or does not read as expected, is left alone. */
ToolkitHeaders headers_of_toolkit(Arena *arena, const Toolkit *toolkit) {
    ToolkitHeaders headers = {.folder = arena_string(arena, text_of(toolkit->include))};
    const json_t *patches = headers_table("patches");
    for (size_t i = 0; i < json_array_size(patches); i++) {
        const json_t *patch = json_array_get(patches, i);
        const char *name = json_get_string(patch, "header", ""), *from = json_get_string(patch, "from", "");
        const char *path =
            arena_format(arena, "%s/%s/%s", headers.folder, json_get_string(patch, "folder", ""), name);
        Text text;
        Error error;
        const char *found =
            file_read(arena, path, LONGEST_TOOLKIT_HEADER, &text, &error) ? strstr(text.data, from) : NULL;
        if (!found)
            continue;
        strings_add(arena, &headers.patched_names, name);
        strings_add(arena, &headers.patched_texts,
                    arena_format(arena, "%.*s%s%s", (int)(found - text.data), text.data,
                                 json_get_string(patch, "to", ""), found + strlen(from)));
    }
    return headers;
}

void headers_provide(Arena *arena, const ToolkitHeaders *toolkit, const Strings *includes,
                     NvrtcInput *input) {
    strings_add(arena, &input->options, arena_format(arena, "-I%s", toolkit->folder));
    strings_add(arena, &input->options, arena_format(arena, "-I%s/cccl", toolkit->folder));
    for (size_t i = 0; i < toolkit->patched_names.count; i++)
        nvrtc_input_add_header(arena, input, toolkit->patched_names.items[i],
                               toolkit->patched_texts.items[i]);

    for (size_t i = 0; i < asset_count; i++) {
        const char *name = include_name(&asset_table[i]);
        if (name)
            nvrtc_input_add_header(arena, input, name, asset_table[i].start);
    }

    /* Other headers may include an alias too, so each that has a plain name is always there. */
    const char *stand_in;
    json_t *aliases;
    json_object_foreach((json_t *)headers_table("aliases"), stand_in, aliases) {
        for (size_t i = 0; i < json_array_size(aliases); i++) {
            const char *alias = json_string_value(json_array_get(aliases, i));
            if (!strchr(alias, '*'))
                provide_alias(arena, alias, stand_in, input);
        }
    }

    for (size_t i = 0; i < includes->count; i++) {
        stand_in = headers_stand_in(arena, includes->items[i]);
        if (stand_in)
            provide_alias(arena, includes->items[i], stand_in, input);
    }
}
