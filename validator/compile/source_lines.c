/* NVRTC gives code that was inlined from a header a chain of places:
 *
 *     .loc 1 4 17
 *     .loc 2 4744 25, function_name $L__info_string1, inlined_at 1 4 17
 *
 * Each place is resolved to the innermost link of its chain that lies in the source. */
#include "validator/compile/split.h"

#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"

/* The number that the PTX gives the source's file, or -1. */
static long source_file_number(Text ptx) {
    Text line;
    ptx = text_slice(ptx, text_find(ptx, 0, "\n\t.file\t"), ptx.size);
    while (text_next_line(&ptx, &line))
        if (text_starts_with(line, "\t.file\t") && text_ends_with(line, PTX_SOURCE_FILE "\""))
            return strtol(line.data + strlen("\t.file\t"), NULL, 10);
    return -1;
}

/* `resolved` maps each "FILE LINE COLUMN" in a header to the source's line that it last stood for. */
static long resolve(Text location, long source_file, json_t *resolved) {
    char *after_file;
    if (strtol(location.data, &after_file, 10) == source_file)
        return strtol(after_file, NULL, 10);

    Text place = text_slice(location, 0, text_find(location, 0, ","));
    Text caller =
        text_slice(location, text_find(location, 0, "inlined_at ") + strlen("inlined_at "), location.size);
    long line = 0;
    if (caller.size > 0 && strtol(caller.data, &after_file, 10) == source_file)
        line = strtol(after_file, NULL, 10);
    else if (caller.size > 0)
        line = json_integer_value(json_object_getn(resolved, caller.data, caller.size));
    json_object_setn_new_nocheck(resolved, place.data, place.size, json_integer(line));
    return line;
}

Text ptx_with_source_lines(Arena *arena, Text ptx) {
    SCOPED_BUFFER(output);
    json_t *resolved = json_object();
    long source_file = source_file_number(ptx), pending = -1, written = -1;
    bool is_in_section = false;
    Text line;
    while (text_next_line(&ptx, &line)) {
        if (is_in_section || text_starts_with(line, "\t.section\t.debug")) {
            is_in_section = !text_ends_with(line, "}");
        } else if (text_starts_with(line, "\t.loc\t")) {
            pending = resolve(text_slice(line, strlen("\t.loc\t"), line.size), source_file, resolved);
        } else if (!text_starts_with(line, "\t.file\t") && !text_starts_with(line, "\t// .")) {
            if (pending >= 0 && pending != written)
                buffer_format(&output, "\t.loc\t1 %ld 0\n", written = pending);
            if (text_is(line, "}"))
                written = -1;
            pending = -1;
            buffer_append(&output, line);
            buffer_append_char(&output, '\n');
        }
    }
    json_decref(resolved);
    buffer_append_string(&output, "\t.file\t1 \"" PTX_SOURCE_FILE "\"\n");
    return arena_text(arena, buffer_text(&output));
}

int ptx_source_line(Text ptx, long ptx_line) {
    long source_line = 0;
    Text line;
    for (long i = 1; i <= ptx_line && text_next_line(&ptx, &line); i++) {
        if (text_starts_with(line, "\t.loc\t1 "))
            source_line = strtol(line.data + strlen("\t.loc\t1 "), NULL, 10);
        else if (text_starts_with(line, "."))
            source_line = 0;
    }
    return (int)source_line;
}
