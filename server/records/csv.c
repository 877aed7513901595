#include "server/records/csv.h"

#include "base/json.h"
#include "server/records/lenient_json.h"

enum {
    HEADER_SEARCH_BYTES = 32 << 10,
    HEADER_SEARCH_LINES = 12,
    MOST_COLUMNS = 4096
};

typedef struct {
    Input *input;
    char delimiter;
    Buffer *text;
    size_t limit;
    const char *fault;
} RowScan;

static int take(RowScan *scan) {
    int byte = input_take(scan->input);
    if (byte != EOF && scan->text->size <= scan->limit)
        buffer_append_char(scan->text, (char)byte);
    return byte;
}

static void add(RowScan *scan, Buffer *cell, int byte) {
    if (scan->text->size <= scan->limit)
        buffer_append_char(cell, (char)byte);
}

static bool ends_cell(const RowScan *scan, int byte) {
    return byte == EOF || byte == '\n' || byte == '\r' || byte == scan->delimiter;
}

static void read_quoted(RowScan *scan, Buffer *cell) {
    take(scan);
    for (int byte; (byte = take(scan)) != '"' || input_peek(scan->input) == '"';) {
        if (byte == EOF) {
            scan->fault = "a quoted cell is never closed";
            return;
        }
        add(scan, cell, byte == '"' ? take(scan) : byte);
    }
    while (!ends_cell(scan, input_peek(scan->input)))
        if (take(scan) != ' ')
            scan->fault = "text follows a cell's closing quote; a quote inside a cell must be doubled";
}

static json_t *read_cell(RowScan *scan) {
    SCOPED_BUFFER(cell);
    while (input_peek(scan->input) == ' ')
        add(scan, &cell, take(scan));
    if (input_peek(scan->input) == '"') {
        buffer_truncate(&cell, 0);
        read_quoted(scan, &cell);
    }
    while (!ends_cell(scan, input_peek(scan->input)))
        add(scan, &cell, take(scan));
    return lenient_json_string(buffer_text(&cell));
}

static json_t *read_cells(RowScan *scan) {
    json_t *cells = json_array();
    int end;
    do {
        json_auto_t *cell = read_cell(scan);
        if (json_array_size(cells) < MOST_COLUMNS)
            json_array_append(cells, cell);
        else
            scan->fault = "too many cells";
    } while ((end = take(scan)) == scan->delimiter);
    if (end == '\r' && input_peek(scan->input) == '\n')
        take(scan);
    else if (end == '\r')
        scan->input->line++;
    return cells;
}

static Text cell_text(const json_t *cells, size_t index) {
    const json_t *cell = json_array_get(cells, index);
    return cell ? (Text){json_string_value(cell), json_string_length(cell)} : text_of("");
}

/* The number of cells up to the last that is not blank. */
static size_t filled_width(const json_t *cells) {
    size_t width = json_array_size(cells);
    while (width > 0 && text_trim(cell_text(cells, width - 1)).size == 0)
        width--;
    return width;
}

/* The line's column names, or NULL when none of them holds a response. */
static json_t *read_header(Text line, char delimiter, const Shaping *shaping) {
    SCOPED_BUFFER(text);
    Input *input = input_of_text(line, line.size);
    RowScan scan = {input, delimiter, &text, line.size, NULL};
    json_auto_t *cells = read_cells(&scan);
    input_free(input);
    json_auto_t *columns = json_array();
    bool has_response = false;
    for (size_t i = 0; i < json_array_size(cells); i++) {
        Text name = text_trim(cell_text(cells, i));
        json_array_append_new(columns, json_from_text(name));
        has_response |= shape_holds_response(shaping, name);
    }
    return has_response && !scan.fault ? json_incref(columns) : NULL;
}

bool csv_open(Csv *csv, Input *input, const Shaping *shaping) {
    *csv = (Csv){.input = input};
    Text start = text_slice(input_look(input, HEADER_SEARCH_BYTES), 0, HEADER_SEARCH_BYTES);
    size_t at = 0;
    for (int number = 0; number < HEADER_SEARCH_LINES && at < start.size && !csv->columns; number++) {
        size_t end = text_find(start, at, "\n");
        Text line = text_slice(start, at, end);
        line = text_slice(line, 0, text_find(line, 0, "\r"));
        if (text_starts_with(line, "{"))
            return false;
        for (const char *delimiter = ",;\t|"; *delimiter; delimiter++) {
            json_auto_t *columns = read_header(line, *delimiter, shaping);
            if (json_array_size(columns) > json_array_size(csv->columns)) {
                json_decref(csv->columns);
                csv->columns = json_incref(columns);
                csv->delimiter = *delimiter;
            }
        }
        at += line.size + (text_starts_with(text_slice(start, at + line.size, start.size), "\r\n") ? 2 : 1);
    }
    for (size_t i = 0; csv->columns && i < at; i++)
        input_take(input);
    return csv->columns != NULL;
}

void csv_close(Csv *csv) {
    json_decref(csv->columns);
}

/* Files that were joined repeat their header. */
static bool is_header(const Csv *csv, const json_t *cells) {
    for (size_t i = 0; i < json_array_size(csv->columns); i++)
        if (!text_equals(text_trim(cell_text(cells, i)), cell_text(csv->columns, i)))
            return false;
    return true;
}

static bool name_cells(const Csv *csv, const json_t *cells, json_t *row, Error *problem) {
    size_t width = filled_width(csv->columns);
    if (filled_width(cells) > json_array_size(csv->columns) || json_array_size(cells) < width)
        return error_set(problem,
                         "%zu cells under a header of %zu: a cell with a line break or a '%c' needs quotes",
                         json_array_size(cells), width, csv->delimiter);
    for (size_t i = 0; i < width; i++) {
        const char *name = cell_text(csv->columns, i).data;
        const json_t *earlier = json_object_get(row, name);
        if (earlier && !json_equal(earlier, json_array_get(cells, i)))
            return error_set(problem, "two columns are named \"%s\"", name);
        if (*name)
            json_object_set(row, name, json_array_get(cells, i));
    }
    return true;
}

bool csv_next(Csv *csv, size_t limit, Buffer *text, int64_t *line, json_t **row, Error *problem) {
    while (input_skip_mark(csv->input) || input_peek(csv->input) != EOF) {
        *line = csv->input->line;
        *row = NULL;
        buffer_truncate(text, 0);
        RowScan scan = {csv->input, csv->delimiter, text, limit, NULL};
        json_auto_t *cells = read_cells(&scan);
        if (!scan.fault &&
            (filled_width(cells) == 0 || is_header(csv, cells) || text_is(buffer_text(text), "\x1A")))
            continue;
        json_auto_t *named = json_object();
        if (scan.fault)
            error_format(problem, "%s", scan.fault);
        else if (name_cells(csv, cells, named, problem))
            *row = json_incref(named);
        return true;
    }
    return false;
}
