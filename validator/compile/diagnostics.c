/* A diagnostic in the log reads:
 *
 *     FILE(LINE): error: MESSAGE
 *                 MORE OF THE MESSAGE
 *       THE LINE ITSELF
 *           ^
 *               detected during instantiation of "..." at line N of FILE
 *
 * Notes have the same form, and a blank line follows the last of them. Under nvcc, GCC adds its own:
 *
 *     FILE:LINE:COLUMN: error: MESSAGE */
#include "validator/compile/diagnostics.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "validator/ptx/ptx.h"

enum {
    MOST_DIAGNOSTICS = 400,
    MOST_MESSAGE_LINES = 4
};

typedef struct {
    Arena *arena;
    Diagnostics diagnostics;
    Buffer message;
    Text unplaced; /* The last indented line: more of the message, unless a caret follows it. */
    int message_lines;
    bool is_open, has_caret;
} LogReader;

bool diagnostic_says(const Diagnostic *diagnostic, const char *words) {
    return strstr(diagnostic->message, words) != NULL;
}

static bool contains(Text text, const char *needle) {
    return text_find(text, 0, needle) < text.size;
}

static Origin origin_of(Text file) {
    if (text_ends_with(file, PTX_SOURCE_FILE))
        return ORIGIN_SOURCE;
    if (text_ends_with(file, ENTRY_FILE))
        return ORIGIN_ENTRY;
    return text_starts_with(file, "/") || text_starts_with(file, "__nv_nvrtc") ? ORIGIN_TOOLKIT
                                                                               : ORIGIN_STAND_IN;
}

/* The length of the folders of an absolute path that starts the text. */
static size_t folders_at(Text text) {
    size_t end = 0;
    for (size_t i = 0; text.data[0] == '/' && i < text.size && !strchr(" \"')", text.data[i]); i++)
        end = i > 0 && text.data[i] == '/' ? i + 1 : end;
    return end;
}

/* Appends a line, less this machine's folders and what hides names. */
static void append_cleaned(LogReader *reader, Text line) {
    for (size_t at = 0; at < line.size;) {
        Text rest = text_slice(line, at, line.size);
        size_t folders = at == 0 || strchr(" \"'(", line.data[at - 1]) ? folders_at(rest) : 0;
        if (folders > 0)
            at += folders;
        else if (text_starts_with(rest, HIDDEN_PREFIX))
            at += strlen(HIDDEN_PREFIX);
        else
            buffer_append_char(&reader->message, line.data[at++]);
    }
}

static void place_in_message(LogReader *reader) {
    bool lists_candidate =
        contains(reader->unplaced, "(declared at line") || contains(reader->unplaced, "built-in operator");
    if (reader->unplaced.size > 0 && !lists_candidate && reader->message_lines++ < MOST_MESSAGE_LINES) {
        buffer_append_string(&reader->message, "; ");
        append_cleaned(reader, text_trim(reader->unplaced));
    }
    reader->unplaced = (Text){0};
}

static Diagnostic *current(const LogReader *reader) {
    return &reader->diagnostics.items[reader->diagnostics.count - 1];
}

static void close_diagnostic(LogReader *reader) {
    if (!reader->is_open)
        return;
    place_in_message(reader);
    current(reader)->message = arena_string(reader->arena, buffer_text(&reader->message));
    buffer_truncate(&reader->message, 0);
    reader->is_open = false;
}

/* Gives what follows the place, and the offset of the mark between its file and its line, or 0 for none. */
static Text after_place(Text line, size_t *mark) {
    size_t end = text_find(line, 0, ": ");
    *mark = strcspn(line.data, "(:");
    bool has_place = *mark < end && end - *mark < 16 && isdigit((unsigned char)line.data[*mark + 1]);
    *mark = has_place ? *mark : 0;
    return has_place ? text_slice(line, end + 2, line.size) : line;
}

/* Does nothing for a line that starts no error and no warning. */
static void open_diagnostic(LogReader *reader, Text line) {
    size_t open;
    Text rest = after_place(line, &open);
    if (text_starts_with(rest, "At end of source: "))
        rest = text_slice(rest, strlen("At end of source: "), rest.size);
    size_t colon = text_find(rest, 0, ": ");
    Text severity = text_slice(rest, 0, colon);
    bool is_error = colon < rest.size && (contains(severity, "error") || contains(severity, "Error") ||
                                          contains(severity, "fatal"));
    if (!is_error && !text_starts_with(severity, "warning"))
        return;

    close_diagnostic(reader);
    Diagnostic *diagnostic = ARENA_PUSH(reader->arena, reader->diagnostics.items, reader->diagnostics.count);
    diagnostic->is_error = is_error;
    diagnostic->origin = open > 0 ? origin_of(text_slice(line, 0, open)) : ORIGIN_NONE;
    diagnostic->is_from_entry = diagnostic->origin == ORIGIN_ENTRY;
    if (diagnostic->origin == ORIGIN_SOURCE)
        diagnostic->line = (int)strtol(line.data + open + 1, NULL, 10);
    append_cleaned(reader, text_slice(rest, colon + 2, rest.size));
    reader->is_open = true;
    reader->has_caret = line.data[open] == ':'; /* GCC's further lines only quote the source. */
    reader->message_lines = 1;
}

/* "... instantiation of "..." at line 12 of solution.cu". The innermost comes first. */
static void read_instantiation(LogReader *reader, Text line) {
    Diagnostic *diagnostic = current(reader);
    diagnostic->is_in_instance = true;
    size_t at = text_find(line, 0, " at line ");
    if (at == line.size || diagnostic->line > 0)
        return;
    if (text_ends_with(line, PTX_SOURCE_FILE))
        diagnostic->line = (int)strtol(line.data + at + strlen(" at line "), NULL, 10);
    diagnostic->is_from_entry |= text_ends_with(line, ENTRY_FILE);
}

static void read_indented_line(LogReader *reader, Text line) {
    if (text_is(text_trim(line), "^")) {
        if (!reader->has_caret)
            current(reader)->column = (int)text_find(line, 0, "^") - 2;
        reader->has_caret = true;
        reader->unplaced = (Text){0};
    } else if (reader->has_caret) {
        if (contains(line, "instantiation of "))
            read_instantiation(reader, line);
    } else {
        place_in_message(reader);
        if (text_starts_with(line, "          "))
            reader->unplaced = line;
    }
}

Diagnostics diagnostics_parse(Arena *arena, Text log) {
    LogReader reader = {.arena = arena};
    Text line;
    while (reader.diagnostics.count < MOST_DIAGNOSTICS && text_next_line(&log, &line)) {
        if (line.size == 0)
            close_diagnostic(&reader);
        else if (line.data[0] != ' ')
            open_diagnostic(&reader, line);
        else if (reader.is_open)
            read_indented_line(&reader, line);
    }
    close_diagnostic(&reader);
    buffer_free(&reader.message);
    return reader.diagnostics;
}

const Diagnostic *diagnostics_first_error(const Diagnostics *diagnostics) {
    const Diagnostic *first = NULL;
    for (const Diagnostic *item = diagnostics->items; item < diagnostics->items + diagnostics->count; item++)
        if (item->is_error && (!first || (first->is_from_entry && !item->is_from_entry)))
            first = item;
    return first;
}
