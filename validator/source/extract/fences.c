#include <ctype.h>
#include <string.h>

#include "validator/source/extract/blocks.h"
#include "validator/source/lexer.h"

enum {
    LONGEST_LABEL = 24
};

typedef struct {
    char mark; /* ` or ~; 0 when the line has no fence. */
    Text before, after;
} Fence;

typedef struct {
    Arena *arena;
    Blocks blocks;
    Fence opener;
    const char *prose_start;
    const char *code_start; /* NULL between blocks. */
} Cutter;

static Text between(const char *start, const char *end) {
    return (Text){start, end > start ? (size_t)(end - start) : 0};
}

static size_t indentation_of(Text line) {
    size_t size = 0;
    while (size < line.size && (line.data[size] == ' ' || line.data[size] == '\t'))
        size++;
    return size;
}

Text dedent(Arena *arena, Text text) {
    size_t shared = text.size;
    Text line;
    for (Text rest = text; shared > 0 && text_next_line(&rest, &line);)
        if (indentation_of(line) < line.size && indentation_of(line) < shared)
            shared = indentation_of(line);
    if (shared == 0)
        return text;
    char *bytes = arena_new(arena, text.size + 2, 1);
    char *end = bytes;
    for (Text rest = text; text_next_line(&rest, &line);) {
        line = text_slice(line, shared, line.size);
        end = mempcpy(end, line.data, line.size);
        *end++ = '\n';
    }
    return between(bytes, end);
}

/* Tildes count only at the start of a line, since compilers underline with them. */
static Fence fence_in(Text line) {
    size_t start = indentation_of(line);
    if (!text_starts_with(text_slice(line, start, line.size), "~~~"))
        start = text_find(line, 0, "```");
    if (start >= line.size)
        return (Fence){0};
    size_t end = start;
    while (end < line.size && line.data[end] == line.data[start])
        end++;
    return (Fence){line.data[start], text_slice(line, 0, start), text_slice(line, end, line.size)};
}

/* Of "cpp", "{.cpp}", "cuda title=a.cu" and "cpp:src/a.cu". */
static Text label_of(Arena *arena, Text after) {
    size_t start = 0;
    while (start < after.size &&
           (after.data[start] == ' ' || after.data[start] == '{' || after.data[start] == '.'))
        start++;
    char *label = arena_new(arena, LONGEST_LABEL + 1, 1);
    for (size_t i = 0; i < LONGEST_LABEL && start + i < after.size; i++) {
        unsigned char byte = after.data[start + i];
        if (!isalnum(byte) && byte != '+')
            break;
        label[i] = (char)tolower(byte);
    }
    return text_of(label);
}

static Block *end_block(Cutter *cutter, const char *code_end, const char *prose_start) {
    const Fence *opener = &cutter->opener;
    Block *block = ARENA_PUSH(cutter->arena, cutter->blocks.items, cutter->blocks.count);
    *block = (Block){
        .text = dedent(cutter->arena, between(cutter->code_start, code_end)),
        .label = label_of(cutter->arena, opener->after),
        .lead_in = between(cutter->prose_start, opener->after.data + opener->after.size),
    };
    cutter->prose_start = prose_start;
    cutter->code_start = NULL;
    return block;
}

/* Code that starts on the fence's own line: ```#include <cuda.h> or ```cpp __global__ void f() { */
static const char *code_on_line(Arena *arena, const Fence *fence) {
    Text rest = text_trim(fence->after);
    Text label = label_of(arena, rest);
    if (word_is_any(label, "c cu cpp c++ cuda python"))
        rest = text_trim(text_slice(rest, label.size, rest.size));
    static const char *const starts[] = {"#include", "#define",  "__global__",
                                         "extern ",  "template", "import "};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (text_starts_with(rest, starts[i]))
            return rest.data;
    return NULL;
}

static void begin_block(Cutter *cutter, Fence fence, const char *next_line) {
    size_t closer = text_find(fence.after, 0, "```");
    const char *code = code_on_line(cutter->arena, &fence);
    bool is_only_mentioned = text_trim(fence.before).size > 0 && code == NULL &&
                             text_trim(fence.after).size > label_of(cutter->arena, fence.after).size;
    if (is_only_mentioned || (closer < fence.after.size && code == NULL))
        return;
    cutter->opener = fence;
    cutter->code_start = code ? code : next_line;
    if (closer < fence.after.size)
        end_block(cutter, fence.after.data + closer, next_line);
}

static void cut_inside_block(Cutter *cutter, Fence fence, Text line, const char *next_line) {
    Text before = text_trim(fence.before);
    Text after = text_trim(fence.after);
    bool is_in_comment = text_find(before, 0, "//") < before.size || text_starts_with(before, "*") ||
                         text_starts_with(before, "#");
    bool follows_code =
        text_ends_with(before, "}") || text_ends_with(before, ";") || text_ends_with(before, ")");
    if (fence.mark != cutter->opener.mark || is_in_comment)
        return;
    /* A fence with a language opens a block, even where the one before was never closed. */
    bool opens = word_is_any(after, "c cu cpp c++ cuda python bash sh shell text");
    if (opens) {
        end_block(cutter, line.data, line.data)->is_unclosed = true;
        begin_block(cutter, fence, next_line);
    } else if (before.size == 0 || follows_code) {
        end_block(cutter, before.size == 0 ? line.data : fence.before.data + fence.before.size,
                  fence.after.data);
    }
}

Blocks fenced_blocks(Arena *arena, Text answer) {
    Cutter cutter = {.arena = arena, .prose_start = answer.data};
    Text line;
    for (Text rest = answer; text_next_line(&rest, &line);) {
        Fence fence = fence_in(line);
        if (fence.mark == 0)
            continue;
        if (cutter.code_start)
            cut_inside_block(&cutter, fence, line, rest.data);
        else
            begin_block(&cutter, fence, rest.data);
    }
    if (cutter.code_start) {
        Block *last = end_block(&cutter, answer.data + answer.size, NULL);
        last->is_unclosed = last->ends_response = true;
    }
    return cutter.blocks;
}
