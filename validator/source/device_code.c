#include "validator/source/device_code.h"

#include "base/buffer.h"
#include "validator/ptx/ptx.h"
#include "validator/source/outline/outline.h"

/* A kernel may use a constexpr function that is not marked for the device. */
static bool is_for_host(const Outline *outline, const Item *item) {
    return (item->kind == ITEM_HOST_FUNCTION || item->kind == ITEM_PROTOTYPE) &&
           !code_has(&outline->code, item->head, "__global__ __device__ constexpr");
}

/* Where a function's text starts: at the line after the token before it, so that its comment is part of it.
 */
static size_t start_with_comment(const Code *code, const Token *first, size_t *cursor) {
    const Token *all = code->all.items;
    while (*cursor < code->all.count && all[*cursor].start < first->start)
        ++*cursor;
    if (*cursor == 0)
        return first->start;
    const Token *before = &all[*cursor - 1];
    Text between = text_slice(code->source, before->end, first->start);
    size_t line_end = text_find(between, 0, "\n");
    bool is_in_comment = text_find(between, 0, "/*") < line_end;
    return is_in_comment || line_end == between.size ? first->start : before->end + line_end;
}

/* Later code may need a #define or an #include that stands inside a function. */
static bool defines_anything(const Code *code, size_t cursor, size_t end) {
    for (; cursor < code->all.count && code->all.items[cursor].start < end; cursor++)
        if (code->all.items[cursor].starts_directive &&
            token_is_any(&code->all.items[cursor + 1], "define undef include"))
            return true;
    return false;
}

static Text without_host_functions(Arena *arena, Text source) {
    Outline outline = outline_source(arena, source);
    const Code *code = &outline.code;
    SCOPED_BUFFER(kept);
    size_t copied = 0, cursor = 0;
    for (const Item *item = outline.items; item < outline.items + outline.count; item++) {
        if (!is_for_host(&outline, item) || item->span.first == item->span.end)
            continue;
        size_t start = start_with_comment(code, &code->tokens[item->span.first], &cursor);
        size_t end = code->tokens[item->span.end - 1].end;
        if (start < copied || defines_anything(code, cursor, end))
            continue;
        buffer_append(&kept, text_slice(source, copied, start));
        copied = end;
    }
    buffer_append(&kept, text_slice(source, copied, source.size));
    return text_of(arena_format(arena, "%.*s\n", TEXT_ARGS(text_trim(buffer_text(&kept)))));
}

DeviceCode device_code(Arena *arena, Text source, Text ptx) {
    SCOPED_BUFFER(names);
    SCOPED_BUFFER(plain);
    for (Text line; text_next_line(&ptx, &line);) {
        if (text_starts_with(text_trim(line), ".loc\t") || text_starts_with(text_trim(line), ".loc ") ||
            text_starts_with(text_trim(line), ".file"))
            continue;
        buffer_append(&plain, line);
        buffer_append_char(&plain, '\n');
        size_t entry = text_find(line, 0, ".entry ");
        if (entry == line.size)
            continue;
        Text symbol = text_slice(line, entry + sizeof ".entry", text_find(line, entry, "("));
        buffer_format(&names, "%s%s", names.size ? "," : "",
                      ptx_plain_name(arena, arena_string(arena, text_trim(symbol))));
    }
    return (DeviceCode){.kernels = arena_text(arena, buffer_text(&names)),
                        .cuda = without_host_functions(arena, source),
                        .ptx = arena_text(arena, buffer_text(&plain))};
}
