#include "server/datasets/bundle.h"

#include <errno.h>
#include <fcntl.h>
#include <nettle/sha2.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/json.h"
#include "server/datasets/card.h"
#include "server/timestamp.h"

enum {
    MOST_FILES = 4,
    CHUNK_BYTES = 256 << 10
};

typedef struct {
    Arena *arena;
    const char *paths[MOST_FILES], *drafts[MOST_FILES];
    size_t count;
    json_t *files; /* As the manifest lists them. */
} Bundle;

json_t *bundle_measure(const char *path, Error *error) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    SCOPED_BUFFER(chunk);
    buffer_extend(&chunk, CHUNK_BYTES);
    struct sha256_ctx hash;
    sha256_init(&hash);
    json_int_t bytes = 0;
    ssize_t size = -1;
    while (file >= 0 && (size = TEMP_FAILURE_RETRY(read(file, chunk.data, chunk.size))) > 0) {
        sha256_update(&hash, (size_t)size, (const uint8_t *)chunk.data);
        bytes += size;
    }
    if (size < 0)
        error_format_errno(error, "cannot read %s", path);
    if (file >= 0)
        close(file);
    return size < 0 ? NULL : json_pack("{sI ss}", "bytes", bytes, "sha256", sha256_finish(&hash).hex);
}

/* Gives the name under which the file is written until all are whole. */
static const char *add_draft(Bundle *bundle, const char *path) {
    bundle->paths[bundle->count] = path;
    return bundle->drafts[bundle->count++] = arena_format(bundle->arena, "%s.%d.part", path, (int)getpid());
}

/* Lists the latest draft in the manifest. Takes `members`. */
static bool list_draft(Bundle *bundle, json_t *members, Error *error) {
    json_t *entry = json_pack("{so}", "name", json_from_string(basename(bundle->paths[bundle->count - 1])));
    json_array_append_new(bundle->files, entry);
    json_object_update_new(entry, members);
    return json_object_update_new(entry, bundle_measure(bundle->drafts[bundle->count - 1], error)) == 0;
}

static bool copy_rows(Export *dataset, int file, Error *error) {
    SCOPED_BUFFER(part);
    do {
        buffer_truncate(&part, 0);
        if (!export_read(dataset, &part, error) || !file_write_descriptor(file, buffer_text(&part), error))
            return false;
    } while (part.size > 0);
    return true;
}

static bool write_side(Bundle *bundle, Export *dataset, bool is_test, const char *path, Error *error) {
    if (!export_start(dataset, is_test, error))
        return false;
    int file = open(add_draft(bundle, path), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (file < 0)
        return error_set_errno(error, "cannot write %s", path);
    bool is_written =
        copy_rows(dataset, file, error) && (fsync(file) == 0 || error_set_errno(error, "cannot sync"));
    close(file);
    if (!is_written)
        return error_prefix(error, "%s", path);
    json_int_t rows = export_row_count(dataset);
    return list_draft(bundle, json_pack("{ss sI}", "split", is_test ? "test" : "train", "rows", rows), error);
}

static bool write_rows(Bundle *bundle, Export *dataset, const ExportOptions *options, const char *path,
                       Error *error) {
    if (options->split.test_share == 0)
        return write_side(bundle, dataset, false, path, error);
    const char *ending = strrchr(path, '.');
    int stem_size = (int)(ending - path);
    return write_side(bundle, dataset, false,
                      arena_format(bundle->arena, "%.*s.train%s", stem_size, path, ending), error) &&
           write_side(bundle, dataset, true,
                      arena_format(bundle->arena, "%.*s.test%s", stem_size, path, ending), error);
}

static bool write_papers(Bundle *bundle, const DatasetKind *kind, const json_t *manifest, const char *path,
                         Error *error) {
    SCOPED_BUFFER(text);
    card_write(&text, kind, manifest);
    if (!file_write(add_draft(bundle, arena_format(bundle->arena, "%s.card.md", path)), buffer_text(&text),
                    error) ||
        !list_draft(bundle, json_object(), error))
        return false;
    char *indented = json_dumps(manifest, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
    Text lines = text_of(arena_format(bundle->arena, "%s\n", indented));
    free(indented);
    return file_write(add_draft(bundle, arena_format(bundle->arena, "%s.manifest.json", path)), lines, error);
}

json_t *bundle_write(Export *dataset, const ExportOptions *options, const json_t *selection, const char *path,
                     Error *error) {
    SCOPED_ARENA(arena);
    Bundle bundle = {.arena = &arena, .files = json_array()};
    json_auto_t *manifest =
        json_pack("{ss ss ss so so so}", "format", MANIFEST_FORMAT, "kassay", KASSAY_VERSION, "created_at",
                  timestamp_of(timestamp_now_ms()).text, "options", export_options_json(options), "selection",
                  json_deep_copy(selection), "files", bundle.files);
    bool is_whole = write_rows(&bundle, dataset, options, path, error);
    json_object_set_new(manifest, "dropped", export_dropped(dataset));
    is_whole = is_whole && write_papers(&bundle, options->kind, manifest, path, error);
    for (size_t i = 0; i < bundle.count; i++) {
        is_whole = is_whole && (rename(bundle.drafts[i], bundle.paths[i]) == 0 ||
                                error_set_errno(error, "cannot write %s", bundle.paths[i]));
        if (!is_whole)
            unlink(bundle.drafts[i]);
    }
    return is_whole ? json_incref(manifest) : NULL;
}
