#include "server/records/reader.h"

#include <ctype.h>
#include <fcntl.h>
#include <fts.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/json.h"
#include "server/records/csv.h"
#include "server/records/json_values.h"
#include "server/records/lenient_json.h"
#include "server/records/parquet.h"

typedef enum {
    FORMAT_UNKNOWN,
    FORMAT_JSON,
    FORMAT_CSV,
    FORMAT_SOURCE, /* The whole file is one response. */
    FORMAT_SPENT,
} Format;

struct RecordReader {
    const Shaping *shaping;
    Arena arena;
    const char **paths;
    size_t path_count, opened_count;
    /* The input that is being read. */
    const char *path;
    int descriptor;
    Input *input;
    Format format;
    JsonValues values;
    Csv csv;
    Parquet *parquet;
    Buffer text;
};

static const char *const source_endings[] = {".cu", ".cuh", ".cpp", ".py", ".md", NULL};
static const char *const table_endings[] = {".csv", ".tsv", ".csv.gz", ".csv.zst", NULL};

static bool has_ending(const char *path, const char *const *endings) {
    size_t size = path ? strlen(path) : 0;
    for (; path && *endings; endings++)
        if (size >= strlen(*endings) && strcasecmp(path + size - strlen(*endings), *endings) == 0)
            return true;
    return false;
}

RecordReader *reader_of_input(Input *input, const Shaping *shaping) {
    RecordReader *reader = memory_new(1, sizeof *reader);
    *reader = (RecordReader){.shaping = shaping, .input = input, .descriptor = -1};
    return reader;
}

static void add_path(RecordReader *reader, const char *path) {
    const char *copy = arena_string(&reader->arena, text_of(path));
    *ARENA_PUSH(&reader->arena, reader->paths, reader->path_count) = copy;
}

static int compare_names(const FTSENT **left, const FTSENT **right) {
    return strverscmp((*left)->fts_name, (*right)->fts_name);
}

static bool add_folder(RecordReader *reader, const char *path, Error *error) {
    size_t before = reader->path_count;
    FTS *walk = fts_open((char *[]){(char *)path, NULL}, FTS_LOGICAL | FTS_NOCHDIR, compare_names);
    if (walk == NULL)
        return error_set_errno(error, "cannot read %s", path);
    for (FTSENT *found; (found = fts_read(walk));) {
        if (found->fts_level > 0 && found->fts_name[0] == '.')
            fts_set(walk, found, FTS_SKIP);
        else if (found->fts_info == FTS_DNR ||
                 (found->fts_info == FTS_F && has_ending(found->fts_name, source_endings)))
            add_path(reader, found->fts_path);
    }
    fts_close(walk);
    return reader->path_count > before ||
           error_set(error, "%s has no .cu, .cuh, .cpp, .py or .md file", path);
}

static bool add_operand(RecordReader *reader, const char *path, Error *error) {
    struct stat status = {0};
    if (strcmp(path, "-") != 0 && (stat(path, &status) != 0 || access(path, R_OK) != 0))
        return error_set_errno(error, "cannot read %s", path);
    if (S_ISDIR(status.st_mode))
        return add_folder(reader, path, error);
    add_path(reader, path);
    return true;
}

RecordReader *reader_of_paths(const char *const *paths, size_t count, const Shaping *shaping, Error *error) {
    RecordReader *reader = reader_of_input(NULL, shaping);
    if (count == 0)
        add_path(reader, "-");
    for (size_t i = 0; i < count; i++) {
        if (!add_operand(reader, paths[i], error)) {
            reader_free(reader);
            return NULL;
        }
    }
    return reader;
}

static void close_input(RecordReader *reader) {
    csv_close(&reader->csv);
    input_free(reader->input);
    parquet_free(reader->parquet);
    reader->parquet = NULL;
    if (reader->descriptor >= 0)
        close(reader->descriptor);
    reader->csv = (Csv){0};
    reader->input = NULL;
    reader->descriptor = -1;
    reader->format = FORMAT_UNKNOWN;
}

void reader_free(RecordReader *reader) {
    if (reader == NULL)
        return;
    close_input(reader);
    buffer_free(&reader->text);
    arena_free(&reader->arena);
    free(reader);
}

static bool open_next_path(RecordReader *reader, Error *error) {
    const char *path = reader->paths[reader->opened_count++];
    reader->path = strcmp(path, "-") == 0 ? NULL : path;
    if (reader->path && (reader->descriptor = open(path, O_RDONLY | O_CLOEXEC)) < 0)
        return error_set_errno(error, "cannot read");
    reader->input = input_of_descriptor(reader->path ? reader->descriptor : STDIN_FILENO, UINT64_MAX);
    return true;
}

/* Goes on with the file's rows as JSON Lines. A request's body is refused: pyarrow runs outside the sandbox.
 */
static bool convert_parquet(RecordReader *reader, Error *error) {
    if (reader->path_count == 0)
        return error_set(error, "this is Parquet; send it with `kassay submit FILE`, which converts it");
    if ((reader->parquet = parquet_reader(reader->path ? reader->descriptor : STDIN_FILENO, error)) == NULL)
        return false;
    input_free(reader->input);
    reader->input = input_of_descriptor(parquet_output(reader->parquet), UINT64_MAX);
    reader->values = (JsonValues){.input = reader->input};
    reader->format = FORMAT_JSON;
    return true;
}

static bool choose_format(RecordReader *reader, Error *error) {
    Input *input = reader->input;
    reader->format = FORMAT_SPENT;
    if (has_ending(reader->path, source_endings)) {
        reader->format = FORMAT_SOURCE;
        return true;
    }
    while (isspace(input_peek(input)) && input_peek(input) != '\t')
        input_take(input);
    int first = input_peek(input);
    bool is_json = first == '{' || first == '[' || first == EOF;
    if (!is_json && text_starts_with(input_look(input, 4), "PAR1"))
        return convert_parquet(reader, error);
    if (!is_json && text_starts_with(input_look(input, 4), "PK\x03\x04"))
        return error_set(error, "this is a zip file or a workbook; unpack it, or save it as CSV");
    if (!is_json && csv_open(&reader->csv, input, reader->shaping)) {
        reader->format = FORMAT_CSV;
        return true;
    }
    Text start = input->window, first_line = {0};
    bool has_json_line = text_find(start, 0, "\n{") < start.size || text_find(start, 0, "\n[") < start.size;
    if (!is_json && (has_ending(reader->path, table_endings) || !has_json_line)) {
        text_next_line(&start, &first_line);
        return error_set(error,
                         "not JSON, and no header has a response's column (the first line is \"%.*s\"); "
                         "for a table, name the column with --map response=COLUMN",
                         TEXT_ARGS(text_cut(first_line, 120)));
    }
    reader->values = (JsonValues){.input = input};
    reader->format = FORMAT_JSON;
    return true;
}

static json_t *read_source(RecordReader *reader) {
    buffer_truncate(&reader->text, 0);
    buffer_append(&reader->text, input_look(reader->input, RECORD_MOST_BYTES + 1));
    reader->format = FORMAT_SPENT;
    Text name = text_of(basename(reader->path));
    name.size = (size_t)(strrchr(name.data, '.') - name.data);
    return json_pack("{so so so}", "id", json_from_string(reader->path), "problem_name", json_from_text(name),
                     "response", lenient_json_string(buffer_text(&reader->text)));
}

/* Reads the next value, row or file of the input into `text`, and gives false at its end. */
static bool read_unit(RecordReader *reader, Entry *entry, json_t **object) {
    switch (reader->format) {
    case FORMAT_JSON:
        if (!json_values_next(&reader->values, RECORD_MOST_BYTES, &reader->text, &entry->line))
            return false;
        if (reader->text.size <= RECORD_MOST_BYTES)
            *object = lenient_json_parse(buffer_text(&reader->text), &entry->is_verbatim, &entry->problem);
        return true;
    case FORMAT_CSV:
        return csv_next(&reader->csv, RECORD_MOST_BYTES, &reader->text, &entry->line, object,
                        &entry->problem);
    case FORMAT_SOURCE:
        *object = read_source(reader);
        return !reader->input->failed;
    default:
        return false;
    }
}

static bool read_entry(RecordReader *reader, Entry *entry) {
    json_auto_t *object = NULL;
    if (!read_unit(reader, entry, &object))
        return false;
    if (reader->text.size > RECORD_MOST_BYTES) {
        error_format(&entry->problem, "the record is larger than the limit of %d bytes", RECORD_MOST_BYTES);
        return true;
    }
    entry->received = arena_text(&entry->arena, buffer_text(&reader->text));
    if (object && shape_records(reader->shaping, object, reader->format == FORMAT_CSV, entry))
        entry->is_verbatim &= entry->record_count == 1 && json_equal(object, entry->records[0].fields);
    return true;
}

bool reader_next(RecordReader *reader, Entry *entry) {
    while (reader->input || reader->opened_count < reader->path_count) {
        entry->line = 1;
        bool is_open = reader->input || open_next_path(reader, &entry->problem);
        entry->file = reader->path;
        if (!is_open || (reader->format == FORMAT_UNKNOWN && !choose_format(reader, &entry->problem)))
            return true;
        if (read_entry(reader, entry))
            return true;
        bool failed = reader->input->failed;
        entry->problem = reader->input->error;
        entry->line = reader->input->line;
        if (reader->parquet && !parquet_finish(reader->parquet, &reader->text, &entry->problem))
            failed = true;
        close_input(reader);
        if (failed)
            return true;
    }
    return false;
}
