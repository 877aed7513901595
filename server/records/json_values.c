#include "server/records/json_values.h"

#include <ctype.h>

typedef struct {
    Input *input;
    Buffer *text;
    size_t limit;
    int64_t depth;
} Scan;

static void keep(Scan *scan, Text text) {
    if (scan->text->size <= scan->limit)
        buffer_append(scan->text, text);
}

static int keep_next(Scan *scan) {
    int byte = input_take(scan->input);
    if (byte != EOF)
        keep(scan, (Text){&(char){(char)byte}, 1});
    return byte;
}

/* False when the line or the input ends first. */
static bool scan_rest_of_string(Scan *scan) {
    for (bool is_escaped = false;;) {
        if (!is_escaped)
            keep(scan, input_take_run(scan->input, '"', '\\'));
        if (input_peek(scan->input) == '\n' || input_peek(scan->input) == EOF)
            return false;
        int byte = keep_next(scan);
        if (byte == '"' && !is_escaped)
            return true;
        is_escaped = byte == '\\' && !is_escaped;
    }
}

/* Takes one byte, or one string. */
static bool scan_token(Scan *scan) {
    int byte = keep_next(scan);
    scan->depth += (byte == '{' || byte == '[') - (byte == '}' || byte == ']');
    return byte == '"' ? scan_rest_of_string(scan) : byte != EOF;
}

static void scan_element(Scan *scan) {
    while (scan_token(scan)) {
        int next = input_peek(scan->input);
        if (scan->depth <= 0 && (next == ',' || next == ']' || next == '\n' || next == '{'))
            break;
    }
}

/* An open value goes on in a line that is indented, or starts with a member or a closing bracket. Anything
 * else is the next record, after one that was cut short. */
static bool continues_value(int first) {
    return isspace(first) || first == '"' || first == '}' || first == ']' || first == ',';
}

static void scan_line(Scan *scan) {
    bool is_object = input_peek(scan->input) == '{';
    while (scan_token(scan)) {
        int next = input_peek(scan->input);
        if (scan->depth == 0 && is_object && (next == '{' || next == ',' || next == 0xEF || next == '\r'))
            break;
        if (next != '\n')
            continue;
        if (scan->depth <= 0 || !is_object)
            break;
        keep_next(scan);
        if (!continues_value(input_peek(scan->input)))
            break;
    }
}

static bool skip_separator(JsonValues *values) {
    int byte = input_peek(values->input);
    if (byte == '[' && !values->has_begun)
        values->is_in_array = values->has_begun = true;
    else if (byte == ']' && values->is_in_array)
        values->is_in_array = values->has_begun = false;
    else if (!isspace(byte) && byte != ',')
        return input_skip_mark(values->input);
    input_take(values->input);
    return true;
}

bool json_values_next(JsonValues *values, size_t limit, Buffer *value, int64_t *line) {
    Input *input = values->input;
    while (skip_separator(values)) {
    }
    if (input_peek(input) == EOF) {
        if (values->is_in_array && !input->failed) {
            input->failed = true;
            error_format(&input->error, "the array is never closed: the data may be cut short");
        }
        return false;
    }
    values->has_begun = true;
    *line = input->line;
    buffer_truncate(value, 0);
    Scan scan = {.input = input, .text = value, .limit = limit};
    if (values->is_in_array)
        scan_element(&scan);
    else
        scan_line(&scan);
    return true;
}
