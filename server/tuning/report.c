#include "server/tuning/report.h"

#include <math.h>
#include <string.h>

#include "base/json.h"
#include "server/datasets/writer.h"
#include "server/tuning/measurement.h"
#include "validator/compile/defines.h"

enum {
    MOST_CELL_BYTES = 240
};

static const struct {
    const char *name, *media_type;
    const char *title, *table_title, *paragraph; /* Each with a %s for the text. */
    const char *row_start, *between, *row_end;
} formats[] = {
    [REPORT_TABLE] = {"table", "text/plain; charset=utf-8", "%s\n", "\n%s\n", "%s\n", "", "  ", "\n"},
    [REPORT_MARKDOWN] = {"markdown", "text/markdown; charset=utf-8", "# %s\n", "\n## %s\n", "\n%s\n", "| ",
                         " | ", " |\n"},
    [REPORT_LATEX] = {"latex", "application/x-latex", "% %s\n",
                      "\n\\begin{table}\n\\centering\n\\caption{%s}\n", "% %s\n", "", " & ", " \\\\\n"},
    [REPORT_CSV] = {.name = "csv", .media_type = "text/csv; charset=utf-8"},
    [REPORT_JSON] = {.name = "json", .media_type = "application/json"},
};

bool report_format_read(const char *name, ReportFormat *format, Error *error) {
    for (*format = 0; *format < COUNT_OF(formats); ++*format)
        if (strcmp(formats[*format].name, name) == 0)
            return true;
    return error_set(error, "the format must be one of " REPORT_FORMATS);
}

const char *report_media_type(ReportFormat format) {
    return formats[format].media_type;
}

static void append_character(Buffer *out, Text character, ReportFormat format) {
    char first = character.data[0];
    if (format == REPORT_LATEX && strchr("\\~^<>|[*", first)) {
        static const char *const spelled[] = {['\\'] = "\\textbackslash{}",
                                              ['~'] = "\\textasciitilde{}",
                                              ['^'] = "\\textasciicircum{}",
                                              ['<'] = "\\textless{}",
                                              ['>'] = "\\textgreater{}",
                                              ['|'] = "\\textbar{}",
                                              ['['] = "{[}",
                                              ['*'] = "{*}"};
        buffer_append_string(out, spelled[(unsigned char)first]);
        return;
    }
    if ((format == REPORT_LATEX && strchr("#$%&_{}", first)) ||
        (format == REPORT_MARKDOWN && strchr("\\|<[*`", first)))
        buffer_append_char(out, '\\');
    buffer_append(out, character);
}

/* Names and messages come from records, so they may hold neither markup nor a terminal's controls. */
static const char *escaped(Arena *arena, Text text, ReportFormat format) {
    SCOPED_BUFFER(out);
    while (text.size > 0) {
        size_t size = text_character_size(text);
        unsigned char lead = (unsigned char)text.data[0];
        bool is_control =
            size == 0 || lead < ' ' || lead == 0x7F || (lead == 0xC2 && (unsigned char)text.data[1] < 0xA0);
        append_character(&out, is_control ? text_of(" ") : text_slice(text, 0, size), format);
        text = text_slice(text, size ? size : 1, text.size);
    }
    return arena_string(arena, buffer_text(&out));
}

static json_t *value_of(const json_t *row, const ReportColumn *column) {
    json_t *value = json_object_get(column->style == CELL_VALUE ? json_object_get(row, "configuration") : row,
                                    column->member);
    return json_is_null(value) ? NULL : value;
}

static const char *cell_text(Arena *arena, const json_t *value, CellStyle style) {
    double number = json_number_value(value);
    if (value == NULL)
        return style == CELL_TEXT ? "" : "-";
    switch (style) {
    case CELL_FIGURE:
        return arena_format(arena, "%.*f", number > 0 ? (int)fmax(0, fmin(9, 3 - floor(log10(number)))) : 0,
                            number);
    case CELL_FIXED:
        return arena_format(arena, "%.2f", number);
    case CELL_ERROR:
        return number == 0 ? "0" : arena_format(arena, "%.1e", number);
    case CELL_TEXT:
        if (json_is_boolean(value))
            return json_is_true(value) ? "yes" : "";
        return json_is_object(value) ? assignments_text(arena, value) : define_text(arena, value);
    default:
        return define_text(arena, value);
    }
}

static size_t width_of(const char *text) {
    size_t width = 0;
    for (; *text; text++)
        width += ((unsigned char)*text & 0xC0) != 0x80;
    return width;
}

/* A table's cells, row by row, with the headings first. */
typedef struct {
    const ReportColumn *columns;
    size_t column_count, row_count;
    const char **cells;
    size_t *widths;
} Grid;

static Grid grid_of(Arena *arena, const ReportTable *table, ReportFormat format) {
    Grid grid = {.columns = table->columns, .row_count = json_array_size(table->rows) + 1};
    while (table->columns[grid.column_count].member)
        grid.column_count++;
    grid.cells = ARENA_ARRAY(arena, const char *, grid.column_count *grid.row_count);
    grid.widths = ARENA_ARRAY(arena, size_t, grid.column_count);
    for (size_t row = 0; row < grid.row_count; row++) {
        for (size_t i = 0; i < grid.column_count; i++) {
            const ReportColumn *column = &table->columns[i];
            const char *text =
                row == 0
                    ? column->heading
                    : cell_text(arena, value_of(json_array_get(table->rows, row - 1), column), column->style);
            text = escaped(arena, text_cut(text_of(text), MOST_CELL_BYTES), format);
            grid.cells[row * grid.column_count + i] = text;
            if (format == REPORT_TABLE && width_of(text) > grid.widths[i])
                grid.widths[i] = width_of(text);
        }
    }
    return grid;
}

static void write_row(const Grid *grid, size_t row, ReportFormat format, Buffer *out) {
    buffer_append_string(out, formats[format].row_start);
    for (size_t i = 0; i < grid->column_count; i++) {
        const char *cell = grid->cells[row * grid->column_count + i];
        int padding = grid->widths[i] > width_of(cell) ? (int)(grid->widths[i] - width_of(cell)) : 0;
        int before = grid->columns[i].style == CELL_TEXT ? 0 : padding;
        buffer_format(out, "%s%*s%s%*s", i ? formats[format].between : "", before, "", cell, padding - before,
                      "");
    }
    while (out->data[out->size - 1] == ' ')
        buffer_truncate(out, out->size - 1);
    buffer_append_string(out, formats[format].row_end);
}

static void write_alignments(const Grid *grid, const char *left, const char *right, Buffer *out) {
    for (size_t i = 0; i < grid->column_count; i++)
        buffer_append_string(out, grid->columns[i].style == CELL_TEXT ? left : right);
}

static void write_text(const char *pattern, const char *text, ReportFormat format, Buffer *out) {
    SCOPED_ARENA(arena);
    const char *slot = strstr(pattern, "%s");
    if (text)
        buffer_format(out, "%.*s%s%s", (int)(slot - pattern), pattern, escaped(&arena, text_of(text), format),
                      slot + strlen("%s"));
}

static void write_table(const ReportTable *table, ReportFormat format, Buffer *out) {
    SCOPED_ARENA(arena);
    Grid grid = grid_of(&arena, table, format);
    write_text(formats[format].table_title, table->title, format, out);
    write_text(formats[format].paragraph, table->note, format, out);
    if (format == REPORT_LATEX) {
        buffer_append_string(out, "\\begin{tabular}{");
        write_alignments(&grid, "l", "r", out);
        buffer_append_string(out, "}\n\\toprule\n");
    }
    buffer_append_string(out, format == REPORT_MARKDOWN ? "\n" : "");
    write_row(&grid, 0, format, out);
    if (format == REPORT_MARKDOWN) {
        write_alignments(&grid, "|---", "|--:", out);
        buffer_append_string(out, "|\n");
    }
    buffer_append_string(out, format == REPORT_LATEX ? "\\midrule\n" : "");
    for (size_t row = 1; row < grid.row_count; row++)
        write_row(&grid, row, format, out);
    buffer_append_string(out, format == REPORT_LATEX ? "\\bottomrule\n\\end{tabular}\n\\end{table}\n" : "");
}

static const Column *csv_columns(Arena *arena, const Report *report) {
    Column *columns = NULL;
    size_t count = 0;
    json_auto_t *seen = json_object();
    *ARENA_PUSH(arena, columns, count) = (Column){.name = "section", .type = COLUMN_TEXT};
    for (const ReportTable *table = report->tables; table < report->tables + report->table_count; table++) {
        for (const ReportColumn *column = table->columns; column->member; column++) {
            bool is_text = column->style == CELL_TEXT || column->style == CELL_VALUE;
            ColumnType type = is_text                       ? COLUMN_TEXT
                              : column->style == CELL_COUNT ? COLUMN_INTEGER
                                                            : COLUMN_REAL;
            if (json_object_get(seen, column->member) == NULL)
                *ARENA_PUSH(arena, columns, count) = (Column){.name = column->member, .type = type};
            json_object_set_new(seen, column->member, json_true());
        }
    }
    *ARENA_PUSH(arena, columns, count) = (Column){0};
    return columns;
}

static json_t *csv_row(const ReportTable *table, const json_t *row) {
    SCOPED_ARENA(arena);
    json_t *values = json_pack("{so}", "section", json_from_string(table->title));
    for (const ReportColumn *column = table->columns; column->member; column++) {
        json_t *value = value_of(row, column);
        bool is_text = column->style == CELL_TEXT || column->style == CELL_VALUE;
        json_object_set_new(values, column->member,
                            value && is_text ? json_from_string(cell_text(&arena, value, column->style))
                                             : json_incref(value));
    }
    return values;
}

static void write_csv(const Report *report, Buffer *out) {
    SCOPED_ARENA(arena);
    Error ignored; /* Only Parquet can fail. */
    Writer writer;
    writer_start(&writer, FILE_CSV, csv_columns(&arena, report), out, &ignored);
    for (const ReportTable *table = report->tables; table < report->tables + report->table_count; table++) {
        for (size_t i = 0; i < json_array_size(table->rows); i++) {
            json_auto_t *values = csv_row(table, json_array_get(table->rows, i));
            writer_add(&writer, values, out, &ignored);
        }
    }
    writer_finish(&writer, out, &ignored);
    writer_free(&writer);
}

void report_write(const Report *report, ReportFormat format, Buffer *out) {
    if (format == REPORT_JSON) {
        json_append(out, report->json);
        buffer_append_char(out, '\n');
    } else if (format == REPORT_CSV) {
        write_csv(report, out);
    } else {
        write_text(formats[format].title, report->title, format, out);
        write_text(formats[format].paragraph, report->summary, format, out);
        for (size_t i = 0; i < report->table_count; i++)
            if (json_array_size(report->tables[i].rows) > 0)
                write_table(&report->tables[i], format, out);
    }
}
