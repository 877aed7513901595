#include "server/records/csv.h"

#include <csv.h>
#include <string.h>

#include "base/json.h"
#include "server/records/chat.h"
#include "server/records/lenient_json.h"

enum {
    HEADER_SEARCH_BYTES = 32 << 10,
    HEADER_SEARCH_LINES = 12,
    CELL_GROWTH_BYTES = 16 << 10
};

typedef struct {
    json_t *cells;
    bool is_ended;
    Error problem; /* The first. */
} Row;

static void add_cell(void *bytes, size_t size, void *context) {
    Row *row = context;
    if (row->problem.message[0])
        return;
    if (json_array_size(row->cells) == RECORD_MOST_FIELDS)
        error_format(&row->problem, "the row has more than the limit of %d cells", RECORD_MOST_FIELDS);
    else
        json_array_append_new(row->cells, lenient_json_text((Text){bytes, size}, &row->problem));
}

static void end_row(int terminator, void *row) {
    (void)terminator;
    ((Row *)row)->is_ended = true;
}

static int is_padding(unsigned char byte) {
    return byte == ' ';
}

static int is_never_padding(unsigned char byte) {
    (void)byte;
    return false;
}

/* The rest of a line as far as it has been read, or else the byte that ends it. */
static Text take_piece(Input *input, char *ending) {
    Text run = input_take_run(input, '\r', '\r');
    if (run.size > 0)
        return run;
    *ending = (char)input_take(input);
    input->line += *ending == '\r' && input_peek(input) != '\n';
    return (Text){ending, 1};
}

/* After a misplaced quote, the row ends with its line. */
static void read_row(const Csv *csv, Buffer *text, Row *row) {
    struct csv_parser parser;
    csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL);
    csv_set_delim(&parser, (unsigned char)csv->delimiter);
    csv_set_space_func(&parser, csv->is_padded ? is_padding : is_never_padding);
    csv_set_blk_size(&parser, CELL_GROWTH_BYTES);
    while (!row->is_ended && input_peek(csv->input) != EOF) {
        char ending = 0;
        Text piece = take_piece(csv->input, &ending);
        if (text->size <= RECORD_MOST_BYTES)
            buffer_append(text, piece);
        else
            parser.entry_pos = parser.spaces = 0; /* Only the row's end is of interest now. */
        if (csv_error(&parser))
            row->is_ended = ending != 0;
        else if (csv_parse(&parser, piece.data, piece.size, text->size <= RECORD_MOST_BYTES ? add_cell : NULL,
                           end_row, row) < piece.size)
            error_format(&row->problem, "a misplaced quote: a cell that holds quotes must be in quotes "
                                        "itself, with each of its own doubled");
    }
    if (!row->is_ended && !csv_error(&parser) && csv_fini(&parser, add_cell, end_row, row) != 0)
        error_format(&row->problem, "a quoted cell is never closed");
    csv_free(&parser);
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
    json_auto_t *cells = json_array(), *valid = json_from_text(line);
    Csv csv = {input_of_text((Text){json_string_value(valid), json_string_length(valid)}, UINT64_MAX),
               delimiter, .is_padded = true};
    Row row = {.cells = cells};
    read_row(&csv, &text, &row);
    input_free(csv.input);
    json_auto_t *columns = json_array();
    bool has_response = false;
    for (size_t i = 0; i < json_array_size(cells); i++) {
        Text name = text_trim(cell_text(cells, i));
        json_array_append_new(columns, json_from_text(name));
        has_response |= shape_holds_response(shaping, name);
    }
    return has_response && !row.problem.message[0] ? json_incref(columns) : NULL;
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
                csv->is_padded = text_find(line, 0, (char[]){*delimiter, ' ', '\0'}) < line.size;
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

/* A chat is saved as JSON, or as Python prints it. NULL for one that cannot be read. */
static json_t *read_cell(json_t *cell, Error *problem) {
    static const char *const first_keys[] = {"role", "content", "from", "value"};
    Text text = text_trim((Text){json_string_value(cell), json_string_length(cell)});
    if (!text_starts_with(text, "[") || !text_starts_with(text_trim(text_slice(text, 1, text.size)), "{"))
        return json_incref(cell);
    json_auto_t *parsed = lenient_json_parse(text, NULL, problem);
    for (size_t i = 0; parsed == NULL && i < COUNT_OF(first_keys); i++)
        if (text_starts_with(text_slice(text, strlen("[{'"), text.size), first_keys[i]))
            return NULL;
    return json_incref(chat_is_message_list(parsed) ? parsed : cell);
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
        if (*name && json_object_set_new(row, name, read_cell(json_array_get(cells, i), problem)) != 0)
            return error_prefix(problem, "the chat in \"%s\"", name);
    }
    return true;
}

bool csv_next(Csv *csv, Buffer *text, int64_t *line, json_t **row, Error *problem) {
    while (input_skip_mark(csv->input) || input_peek(csv->input) != EOF) {
        *line = csv->input->line;
        *row = NULL;
        buffer_truncate(text, 0);
        json_auto_t *cells = json_array(), *named = json_object();
        Row read = {.cells = cells};
        read_row(csv, text, &read);
        if (read.problem.message[0] || text->size > RECORD_MOST_BYTES)
            *problem = read.problem;
        else if (filled_width(cells) == 0 || is_header(csv, cells))
            continue;
        else if (name_cells(csv, cells, named, problem))
            *row = json_incref(named);
        return true;
    }
    return false;
}
