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
#include "base/output.h"
#include "server/datasets/card.h"
#include "server/timestamp.h"

enum {
    MOST_FILES = 4,
    CHUNK_BYTES = 256 << 10
};

typedef struct {
    Arena *arena;
    const BundleRequest *request;
    Output outputs[MOST_FILES];
    size_t count;
    int64_t row_count;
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

/* Starts the next file. All stay drafts until the last is whole. */
static Output *add_output(Bundle *bundle, const char *path, Error *error) {
    for (const char *const *input = bundle->request->inputs; *input; input++)
        if (!output_spares(path, *input, error))
            return NULL;
    return output_open(&bundle->outputs[bundle->count], path, error) ? &bundle->outputs[bundle->count++]
                                                                     : NULL;
}

/* Lists the latest file in the manifest. Takes `members`. */
static bool list_output(Bundle *bundle, const char *path, json_t *members, Error *error) {
    json_t *entry = json_pack("{so}", "name", json_from_string(basename(path)));
    json_array_append_new(bundle->files, entry);
    json_object_update_new(entry, members);
    const char *draft = bundle->outputs[bundle->count - 1].draft;
    if (draft == NULL)
        return error_set(error, "%s is not an ordinary file", path);
    return json_object_update_new(entry, bundle_measure(draft, error)) == 0;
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
    const Output *output = add_output(bundle, path, error);
    if (output == NULL || !export_start(dataset, is_test, error))
        return false;
    if (!copy_rows(dataset, output->descriptor, error))
        return error_prefix(error, "%s", path);
    json_int_t rows = export_row_count(dataset);
    bundle->row_count += rows;
    return list_output(bundle, path, json_pack("{ss sI}", "split", is_test ? "test" : "train", "rows", rows),
                       error);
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

static bool refuse_empty(const json_t *dropped, Error *error) {
    SCOPED_BUFFER(causes);
    const char *reason;
    json_t *count;
    json_object_foreach((json_t *)dropped, reason, count) {
        buffer_format(&causes, "; left out as %s: %.0f", reason, json_number_value(count));
    }
    return error_set(error, "there are no rows, so nothing was written%s", buffer_text(&causes).data);
}

static bool write_text(Bundle *bundle, const char *path, Text text, Error *error) {
    const Output *output = add_output(bundle, path, error);
    return output &&
           (file_write_descriptor(output->descriptor, text, error) || error_prefix(error, "%s", path));
}

static bool write_papers(Bundle *bundle, const DatasetKind *kind, const json_t *manifest, Error *error) {
    const char *path = bundle->request->path, *card_path = arena_format(bundle->arena, "%s.card.md", path);
    SCOPED_BUFFER(card);
    card_write(&card, kind, manifest);
    if (!write_text(bundle, card_path, buffer_text(&card), error) ||
        !list_output(bundle, card_path, json_object(), error))
        return false;
    char *indented = json_dumps(manifest, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
    Text lines = text_of(arena_format(bundle->arena, "%s\n", indented));
    free(indented);
    return write_text(bundle, arena_format(bundle->arena, "%s.manifest.json", path), lines, error);
}

json_t *bundle_write(Export *dataset, const ExportOptions *options, const BundleRequest *request,
                     Error *error) {
    SCOPED_ARENA(arena);
    Bundle bundle = {.arena = &arena, .request = request, .files = json_array()};
    json_auto_t *manifest =
        json_pack("{ss ss ss so so so}", "format", MANIFEST_FORMAT, "kassay", KASSAY_VERSION, "created_at",
                  timestamp_of(timestamp_now_ms()).text, "options", export_options_json(options), "selection",
                  json_deep_copy(request->selection), "files", bundle.files);
    bool is_whole = write_rows(&bundle, dataset, options, request->path, error);
    json_object_set_new(manifest, "dropped", export_dropped(dataset));
    is_whole = is_whole &&
               (bundle.row_count > 0 || refuse_empty(json_object_get(manifest, "dropped"), error)) &&
               write_papers(&bundle, options->kind, manifest, error);
    for (size_t i = 0; i < bundle.count; i++) {
        if (is_whole)
            is_whole = output_commit(&bundle.outputs[i], error);
        else
            output_discard(&bundle.outputs[i]);
    }
    return is_whole ? json_incref(manifest) : NULL;
}
