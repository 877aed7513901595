#include "server/datasets/writer.h"

#include <string.h>

#include "base/json.h"

enum {
    PARQUET_PIECE_BYTES = 64 << 10
};

const char *column_type_name(ColumnType type) {
    static const char *const names[] = {
        [COLUMN_TEXT] = "string",  [COLUMN_INTEGER] = "int64",
        [COLUMN_REAL] = "float64", [COLUMN_TIME] = "timestamp[us, tz=UTC]",
        [COLUMN_TRUTH] = "bool",   [COLUMN_MESSAGES] = "messages",
    };
    return names[type];
}

static json_t *cell_of(const Column *column, const json_t *values) {
    json_t *value = json_object_get(values, column->name);
    if (column->type == COLUMN_TEXT && !json_is_string(value))
        return json_string("");
    if (column->type == COLUMN_REAL && json_is_integer(value))
        return json_real(json_number_value(value));
    if (column->type == COLUMN_INTEGER && !json_is_integer(value))
        return json_null();
    return value ? json_incref(value) : json_null();
}

static void append_json_line(const Column *columns, const json_t *values, Buffer *out) {
    json_auto_t *row = json_object();
    for (const Column *column = columns; column->name; column++)
        json_object_set_new(row, column->name, cell_of(column, values));
    json_append(out, row);
    buffer_append_char(out, '\n');
}

/* A spreadsheet runs a cell that starts with one of these, even after spaces. */
static bool looks_like_formula(Text text) {
    Text trimmed = text_trim(text);
    return text_starts_with(text, "\t") || text_starts_with(text, "\r") ||
           (trimmed.size > 0 && trimmed.data[0] != '\0' && strchr("=+-@", trimmed.data[0]));
}

static void append_quoted(Text text, Buffer *out) {
    buffer_append_string(out, looks_like_formula(text) ? "\"'" : "\"");
    for (size_t start = 0, end; start < text.size; start = end + 1) {
        end = text_find(text, start, "\"");
        buffer_append(out, text_slice(text, start, end));
        buffer_append_string(out, end < text.size ? "\"\"" : "");
    }
    buffer_append_char(out, '"');
}

static void append_csv_line(const Column *columns, const json_t *values, Buffer *out) {
    for (const Column *column = columns; column->name; column++) {
        json_auto_t *cell = cell_of(column, values);
        if (json_is_string(cell)) {
            append_quoted((Text){json_string_value(cell), json_string_length(cell)}, out);
        } else if (json_is_array(cell)) {
            SCOPED_BUFFER(list);
            json_append(&list, cell);
            append_quoted(buffer_text(&list), out);
        } else if (!json_is_null(cell)) {
            json_append(out, cell);
        }
        buffer_append_string(out, column[1].name ? "," : "\r\n");
    }
}

bool writer_start(Writer *writer, FileFormat format, const Column *columns, Buffer *out, Error *error) {
    *writer = (Writer){.format = format, .columns = columns};
    json_auto_t *types = json_object();
    for (const Column *column = columns; column->name; column++) {
        json_object_set_new(types, column->name, json_string(column_type_name(column->type)));
        if (format == FILE_CSV)
            buffer_format(out, "%s%s", column->name, column[1].name ? "," : "\r\n");
    }
    if (format != FILE_PARQUET)
        return true;
    SCOPED_BUFFER(schema);
    json_append(&schema, types);
    writer->parquet = parquet_writer(schema.data, error);
    return writer->parquet != NULL;
}

static bool convert_lines(Writer *writer, Buffer *out, Error *error) {
    bool is_sent = parquet_write(writer->parquet, buffer_text(&writer->lines), out, error);
    buffer_truncate(&writer->lines, 0);
    return is_sent;
}

bool writer_add(Writer *writer, const json_t *values, Buffer *out, Error *error) {
    if (writer->format == FILE_CSV)
        append_csv_line(writer->columns, values, out);
    else
        append_json_line(writer->columns, values, writer->parquet ? &writer->lines : out);
    return writer->lines.size < PARQUET_PIECE_BYTES || convert_lines(writer, out, error);
}

bool writer_finish(Writer *writer, Buffer *out, Error *error) {
    return writer->parquet == NULL ||
           (convert_lines(writer, out, error) && parquet_finish(writer->parquet, out, error));
}

void writer_free(Writer *writer) {
    parquet_free(writer->parquet);
    buffer_free(&writer->lines);
    *writer = (Writer){0};
}
