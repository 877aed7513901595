#include "validator/task/folder.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/assets.h"
#include "base/file.h"
#include "base/json.h"

enum {
    LARGEST_FILE = 1 << 20
};

#define BUILT_IN "kernels/tasks/"

/* `file` is a path within the task's folder. */
static void add_source(json_t *definition, Text file, Text contents) {
    if (text_is(file, "reference.ptx"))
        json_object_set_new(definition, "reference_ptx", json_from_text(contents));
    if (text_is(file, "reference.py"))
        json_object_set_new(definition, "reference_pytorch", json_from_text(contents));
    if (!text_ends_with(file, ".cu"))
        return;
    Text key = text_slice(file, 0, file.size - strlen(".cu"));
    json_t *owner = definition;
    if (text_starts_with(key, "honest/")) {
        key = text_slice(key, strlen("honest/"), key.size);
        if (!json_object_get(definition, "honest"))
            json_object_set_new(definition, "honest", json_object());
        owner = json_object_get(definition, "honest");
    }
    json_object_setn_new(owner, key.data, key.size, json_from_text(contents));
}

static void name_unless_named(json_t *definition, Text name) {
    if (!json_object_get(definition, "name"))
        json_object_set_new(definition, "name", json_from_text(name));
}

json_t *task_folders_built_in(void) {
    json_t *definitions = json_array();
    for (size_t i = 0; i < asset_count; i++) {
        Text path = text_of(asset_table[i].path);
        if (!text_starts_with(path, BUILT_IN) || !text_ends_with(path, "/task.json"))
            continue;
        size_t folder_size = path.size - strlen("task.json");
        json_t *definition = asset_json(path.data);
        name_unless_named(definition, text_slice(path, strlen(BUILT_IN), folder_size - 1));
        /* The table is sorted, so a folder's sources come just before its task.json. */
        size_t first = i;
        while (first > 0 && strncmp(asset_table[first - 1].path, path.data, folder_size) == 0)
            first--;
        for (const Asset *source = &asset_table[first]; source < &asset_table[i]; source++)
            add_source(definition, text_of(source->path + folder_size), asset_contents(source));
        json_array_append_new(definitions, definition);
    }
    return definitions;
}

/* The names in a directory, sorted. */
static bool list_directory(Arena *arena, const char *path, const char ***names, size_t *count, Error *error) {
    struct dirent **entries = NULL;
    int found = scandir(path, &entries, NULL, alphasort);
    if (found < 0)
        return error_set_errno(error, "cannot read %s", path);
    for (int i = 0; i < found; i++) {
        if (entries[i]->d_name[0] != '.')
            *ARENA_PUSH(arena, *names, *count) = arena_string(arena, text_of(entries[i]->d_name));
        free(entries[i]);
    }
    free(entries);
    return true;
}

static bool read_source(Arena *arena, json_t *definition, const char *folder, const char *file,
                        Error *error) {
    const char *path = arena_format(arena, "%s/%s", folder, file);
    Text contents;
    if (access(path, F_OK) != 0)
        return true;
    if (!file_read(arena, path, LARGEST_FILE, &contents, error))
        return false;
    add_source(definition, text_of(file), contents);
    return true;
}

static bool read_sources(Arena *arena, json_t *definition, const char *folder, Error *error) {
    const char *honest = arena_format(arena, "%s/honest", folder);
    const char **names = NULL;
    size_t count = 0;
    if (access(honest, F_OK) == 0 && !list_directory(arena, honest, &names, &count, error))
        return false;
    for (size_t i = 0; i < count; i++)
        if (text_ends_with(text_of(names[i]), ".cu") &&
            !read_source(arena, definition, folder, arena_format(arena, "honest/%s", names[i]), error))
            return false;
    return read_source(arena, definition, folder, "reference.cu", error) &&
           read_source(arena, definition, folder, "reference.ptx", error) &&
           read_source(arena, definition, folder, "reference.py", error) &&
           read_source(arena, definition, folder, "baseline.cu", error);
}

static Text last_component(Text path) {
    while (text_ends_with(path, "/"))
        path.size--;
    const char *slash = memrchr(path.data, '/', path.size);
    return slash ? text_slice(path, (size_t)(slash - path.data) + 1, path.size) : path;
}

json_t *task_folder_read(const char *path, Error *error) {
    SCOPED_ARENA(arena);
    const char *file = arena_format(&arena, "%s/task.json", path);
    Text contents;
    if (!file_read(&arena, file, LARGEST_FILE, &contents, error))
        return NULL;
    json_auto_t *definition = json_parse(contents, error);
    if (!definition) {
        error_format_context(error, "%s", file);
        return NULL;
    }
    name_unless_named(definition, last_component(text_of(path)));
    return read_sources(&arena, definition, path, error) ? json_incref(definition) : NULL;
}

json_t *task_folders_read(const char *directory, Error *error) {
    SCOPED_ARENA(arena);
    const char **names = NULL;
    size_t count = 0;
    if (!list_directory(&arena, directory, &names, &count, error))
        return NULL;
    json_auto_t *definitions = json_array();
    for (size_t i = 0; i < count; i++) {
        const char *folder = arena_format(&arena, "%s/%s", directory, names[i]);
        if (access(arena_format(&arena, "%s/task.json", folder), F_OK) != 0)
            continue;
        json_t *definition = task_folder_read(folder, error);
        if (!definition)
            return NULL;
        json_array_append_new(definitions, definition);
    }
    return json_incref(definitions);
}
