#include "server/records/reader.h"

#include <ctype.h>
#include <curl/curl.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/json.h"
#include "server/list.h"
#include "server/records/columns.h"
#include "server/records/csv.h"
#include "server/records/folder.h"
#include "server/records/json_values.h"
#include "server/records/lenient_json.h"
#include "server/records/parquet.h"

enum {
    MOST_TABLE_BYTES = 64 << 20, /* Of JSON by columns, which must be read whole. */
    SNIFFED_BYTES = 8
};

typedef enum {
    FORMAT_UNKNOWN,
    FORMAT_JSON,
    FORMAT_COLUMNS, /* JSON by columns. */
    FORMAT_CSV,
    FORMAT_SOURCE, /* The whole file is one response. */
    FORMAT_SPENT,
} Format;

typedef struct {
    const char *path;
    const char *within; /* The end of `path`, below the folder that the user named. Empty for a named file. */
} File;

struct RecordReader {
    const Shaping *shaping;
    Arena arena;
    File *files;
    size_t file_count, opened_count;
    /* The input that is being read. */
    const char *path;
    int descriptor;
    Input *input;
    Format format;
    JsonValues values;
    Csv csv;
    Parquet *parquet;
    json_t *rows; /* Of JSON by columns. */
    size_t rows_taken;
    Buffer text;
};

RecordReader *reader_of_input(Input *input, const Shaping *shaping) {
    RecordReader *reader = memory_new(1, sizeof *reader);
    *reader = (RecordReader){.shaping = shaping, .input = input, .descriptor = -1};
    return reader;
}

static void add_file(RecordReader *reader, const char *path, size_t named_size) {
    const char *copy = arena_string(&reader->arena, text_of(path));
    *ARENA_PUSH(&reader->arena, reader->files, reader->file_count) = (File){copy, copy + named_size};
}

static bool starts_with_record(const char *path, const Shaping *shaping) {
    RecordReader *reader = reader_of_paths(&path, 1, shaping, &(Error){0});
    Entry entry = {0};
    bool has_record = reader && reader_next(reader, &entry) && entry.record_count > 0;
    entry_free(&entry);
    reader_free(reader);
    return has_record;
}

/* Beside source files, a table without records is taken for their settings or their results. */
static bool add_folder(RecordReader *reader, const char *path, Error *error) {
    Folder folder = {0};
    if (!folder_list(&reader->arena, path, &folder, error))
        return false;
    for (size_t i = 0; folder.sources.count > 0 && i < folder.tables.count; i++)
        if (starts_with_record(folder.tables.paths[i], reader->shaping))
            return error_set(
                error, "both %s and %s could hold the responses; name the files to read, not their folder",
                folder.tables.paths[i], folder.sources.paths[0]);
    Paths chosen = folder.sources.count > 0 ? folder.sources : folder.tables;
    for (size_t i = 0; i < chosen.count; i++)
        add_file(reader, chosen.paths[i], strlen(path));
    return chosen.count > 0 ||
           error_set(error, "%s has no source file, and no JSON, CSV, Parquet or Arrow file", path);
}

static bool add_operand(RecordReader *reader, const char *path, Error *error) {
    struct stat status = {0};
    if (strcmp(path, "-") != 0 && (stat(path, &status) != 0 || access(path, R_OK) != 0))
        return error_set_errno(error, "cannot read %s", path);
    if (S_ISDIR(status.st_mode))
        return add_folder(reader, path, error);
    add_file(reader, path, strlen(path));
    return true;
}

RecordReader *reader_of_paths(const char *const *paths, size_t count, const Shaping *shaping, Error *error) {
    RecordReader *reader = reader_of_input(NULL, shaping);
    if (count == 0)
        add_file(reader, "-", 1);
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
    json_decref(reader->rows);
    reader->rows = NULL;
    reader->rows_taken = 0;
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
    const char *path = reader->files[reader->opened_count++].path;
    reader->path = strcmp(path, "-") == 0 ? NULL : path;
    if (reader->path && (reader->descriptor = open(path, O_RDONLY | O_CLOEXEC)) < 0)
        return error_set_errno(error, "cannot read");
    reader->input = input_of_descriptor(reader->path ? reader->descriptor : STDIN_FILENO, UINT64_MAX);
    return true;
}

/* Goes on with the file's rows as JSON Lines. A request's body is refused: pyarrow runs outside the sandbox.
 */
static bool convert_parquet(RecordReader *reader, Error *error) {
    if (reader->file_count == 0)
        return error_set(error,
                         "this is Parquet or Arrow; send it with `kassay submit FILE`, which converts it");
    if ((reader->parquet = parquet_reader(reader->path ? reader->descriptor : STDIN_FILENO, error)) == NULL)
        return false;
    input_free(reader->input);
    reader->input = input_of_descriptor(parquet_output(reader->parquet), UINT64_MAX);
    reader->values = (JsonValues){.input = reader->input};
    reader->format = FORMAT_JSON;
    return true;
}

static bool refuse_format(Text start, Error *error) {
    Text first_line = {0};
    if (memchr(start.data, '\0', start.size))
        return error_set(
            error,
            "this is not UTF-8 text; if it is UTF-16 without a byte-order mark, give --encoding utf-16le");
    text_next_line(&start, &first_line);
    return error_set(error,
                     "not JSON, and no header has a response's column (the first line is \"%.*s\"); "
                     "for a table, name the column with --map response=COLUMN",
                     TEXT_ARGS(text_cut(first_line, 120)));
}

/* JSON Lines may start with a broken line, which costs only itself. */
static bool may_be_json(const RecordReader *reader) {
    Text start = reader->input->window;
    if (start.size == 0 || start.data[0] == '{' || start.data[0] == '[')
        return start.size < 2 || start.data[1] != '\0';
    return !path_is_csv(reader->path) && text_find(start, 0, "\n{\"") < start.size;
}

static bool choose_text_format(RecordReader *reader, Error *error) {
    Input *input = reader->input = input_as_text(reader->input, reader->shaping->encoding);
    if (path_is_source(reader->path)) {
        reader->format = FORMAT_SOURCE;
        return true;
    }
    while (isspace(input_peek(input)) && input_peek(input) != '\t')
        input_take(input);
    if (input_peek(input) != '{' && input_peek(input) != '[' &&
        csv_open(&reader->csv, input, reader->shaping)) {
        reader->format = FORMAT_CSV;
        return true;
    }
    if (!may_be_json(reader))
        return refuse_format(input->window, error);
    reader->values = (JsonValues){.input = input};
    reader->format = FORMAT_JSON;
    return true;
}

static bool choose_format(RecordReader *reader, Error *error) {
    reader->format = FORMAT_SPENT;
    Text start = input_look(reader->input, input_peek(reader->input) == '{' ? 1 : SNIFFED_BYTES);
    if (parquet_recognises(start))
        return convert_parquet(reader, error);
    if (text_starts_with(start, "PK\x03\x04"))
        return error_set(error, "this is a zip file or a workbook; unpack it, or save it as CSV");
    return choose_text_format(reader, error);
}

static json_t *read_source(RecordReader *reader, Error *problem) {
    buffer_truncate(&reader->text, 0);
    buffer_append(&reader->text, input_look(reader->input, RECORD_MOST_BYTES + 1));
    reader->format = FORMAT_SPENT;
    Text name = text_of(basename(reader->path));
    name.size = (size_t)(strrchr(name.data, '.') - name.data);
    json_t *response = reader->input->failed ? NULL : lenient_json_text(buffer_text(&reader->text), problem);
    return response ? json_pack("{so so so}", "id", json_from_string(reader->path), "problem_name",
                                json_from_text(name), "response", response)
                    : NULL;
}

static bool take_row(RecordReader *reader, Entry *entry, json_t **object) {
    *object = json_incref(json_array_get(reader->rows, reader->rows_taken++));
    entry->line = (int64_t)reader->rows_taken;
    entry->is_verbatim = false;
    buffer_truncate(&reader->text, 0);
    json_append(&reader->text, *object);
    if (reader->rows_taken == json_array_size(reader->rows))
        reader->format = FORMAT_JSON;
    return true;
}

/* The folders of a partitioned dataset are named COLUMN=VALUE, and its files lack those columns. */
static void add_partitions(const char *path, json_t *object, Entry *entry) {
    for (Text rest = text_of(path), folder; list_next(&rest, '/', &folder) && rest.size > 0;) {
        size_t equals = text_find(folder, 0, "=");
        const char *column = arena_string(&entry->arena, text_slice(folder, 0, equals));
        Text escaped = text_slice(folder, equals + 1, folder.size);
        if (escaped.size == 0 || text_is(escaped, "__HIVE_DEFAULT_PARTITION__") ||
            json_object_get(object, column))
            continue;
        char *value = curl_easy_unescape(NULL, escaped.data, (int)escaped.size, NULL);
        json_object_set_new(object, column, json_from_string(value));
        curl_free(value);
        entry->is_verbatim = false;
    }
}

/* The first value may be a whole table, and is then let past the limit on a record. */
static bool read_json(RecordReader *reader, Entry *entry, json_t **object) {
    bool may_be_table = !reader->values.has_begun && input_peek(reader->input) == '{' && !reader->parquet;
    size_t limit = may_be_table ? MOST_TABLE_BYTES : RECORD_MOST_BYTES;
    if (!json_values_next(&reader->values, limit, &reader->text, &entry->line))
        return false;
    if (reader->text.size <= limit)
        *object = lenient_json_parse(buffer_text(&reader->text), &entry->is_verbatim, &entry->problem);
    if (reader->parquet)
        add_partitions(reader->files[reader->opened_count - 1].within, *object, entry);
    if (!may_be_table || (reader->rows = columns_to_rows(*object)) == NULL)
        return true;
    json_decref(*object);
    reader->format = FORMAT_COLUMNS;
    return take_row(reader, entry, object);
}

/* Reads the next value, row or file of the input into `text`, and gives false at its end. */
static bool read_unit(RecordReader *reader, Entry *entry, json_t **object) {
    switch (reader->format) {
    case FORMAT_JSON:
        return read_json(reader, entry, object);
    case FORMAT_COLUMNS:
        return take_row(reader, entry, object);
    case FORMAT_CSV:
        return csv_next(&reader->csv, &reader->text, &entry->line, object, &entry->problem);
    case FORMAT_SOURCE:
        *object = read_source(reader, &entry->problem);
        return !reader->input->failed;
    default:
        return false;
    }
}

static bool read_object(RecordReader *reader, Entry *entry, json_t **object) {
    if (!read_unit(reader, entry, object))
        return false;
    if (reader->text.size <= RECORD_MOST_BYTES) {
        entry->received = arena_text(&entry->arena, buffer_text(&reader->text));
        return true;
    }
    json_decref(*object);
    *object = NULL;
    error_format(&entry->problem, "the record is larger than the limit of %d bytes", RECORD_MOST_BYTES);
    buffer_free(&reader->text);
    return true;
}

bool reader_next_object(RecordReader *reader, Entry *entry, json_t **object) {
    *object = NULL;
    while (reader->input || reader->opened_count < reader->file_count) {
        entry->line = 1;
        bool is_open = reader->input || open_next_path(reader, &entry->problem);
        entry->file = reader->path;
        if (!is_open || (reader->format == FORMAT_UNKNOWN && !choose_format(reader, &entry->problem)))
            return true;
        if (read_object(reader, entry, object))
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

bool reader_next(RecordReader *reader, Entry *entry) {
    json_auto_t *object = NULL;
    if (!reader_next_object(reader, entry, &object))
        return false;
    if (object && shape_records(reader->shaping, object, reader->format == FORMAT_CSV, entry))
        entry->is_verbatim &= entry->record_count == 1 && json_equal(object, entry->records[0].fields);
    return true;
}
