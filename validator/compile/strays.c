#include "validator/compile/strays.h"

#include <stdlib.h>
#include <string.h>

#include "validator/compile/spaces.h"
#include "validator/ptx/ptx.h"

static int line_of_device_variable(const Draft *draft) {
    for (size_t i = 1; i < draft->tokens.count; i++) {
        const Token *token = &draft->tokens.items[i];
        if (draft->map.spaces[i] != SPACE_HOST || token->in_directive)
            continue;
        if (token_is_any(token, "__shared__ __constant__") ||
            (token_is(token, "__device__") && token_is(token - 1, "static")))
            return token->line;
    }
    return 0;
}

/* For each line, all the spaces that its tokens lie in. A mark may begin a lambda for the device. */
static const unsigned char *spaces_of_lines(const Draft *draft, int line_count) {
    unsigned char *spaces = ARENA_ARRAY(draft->arena, unsigned char, (size_t)line_count + 1);
    for (size_t i = 0; i < draft->tokens.count; i++)
        spaces[draft->tokens.items[i].line] |=
            draft->map.is_space_mark[i] ? SPACE_BOTH : draft->map.spaces[i];
    return spaces;
}

static int line_of_host_code(const Draft *draft, Text device_ptx) {
    static const char location[] = "\t.loc\t1 ";
    int line_count = draft->tokens.items[draft->tokens.count - 1].line;
    const unsigned char *spaces = spaces_of_lines(draft, line_count);
    for (Text text; text_next_line(&device_ptx, &text);) {
        long line = text_starts_with(text, location) ? strtol(text.data + strlen(location), NULL, 10) : 0;
        if (line > 0 && line <= line_count && spaces[line] == SPACE_HOST)
            return (int)line;
    }
    return 0;
}

static bool follows_space_mark(const Draft *draft, size_t at) {
    while (at-- > 0 && !token_is_any(&draft->tokens.items[at], "; }"))
        if (draft->map.is_space_mark[at])
            return true;
    return false;
}

/* Where a name is first given outside functions, unless a statement declares it for the device. */
static int line_of_unmarked(const Draft *draft, const char *name) {
    int line = 0;
    for (size_t i = 0; i < draft->tokens.count; i++) {
        const Token *token = &draft->tokens.items[i];
        if (draft->map.spaces[i] != SPACE_NONE || !token_is(token, name) ||
            !token_is_any(token + 1, "= [ ; { , ("))
            continue;
        if (follows_space_mark(draft, i))
            return 0;
        line = line ? line : token->line;
    }
    return line;
}

/* A function's statics begin with _ZZ, and kassay_rewrites.h keeps the variables that code initialises. */
static int line_of_host_variable(const Draft *draft, Text device_ptx) {
    Error ignored; /* Then ptxas has the last word. */
    const PtxModule *module = ptx_parse(draft->arena, device_ptx, &ignored);
    int line = 0;
    for (size_t i = 0; module && i < module->variable_count && line == 0; i++) {
        const PtxVariable *variable = module->variables[i];
        if (strstr(variable->name, "_ZN6kassay6Global"))
            line = draft->tokens.items[0].line;
        else if (variable->space == PTX_GLOBAL && !strstr(variable->name, "_ZZ"))
            line = line_of_unmarked(draft, ptx_plain_name(draft->arena, variable->name));
    }
    return line;
}

void strays_report(Text source, Text device_ptx, Findings *findings) {
    SCOPED_ARENA(arena);
    Draft draft = draft_of(&arena, source);
    if (!draft.map.is_complete || draft.tokens.count == 0)
        return;
    int line = line_of_device_variable(&draft);
    line = line ? line : line_of_host_code(&draft, device_ptx);
    line = line ? line : line_of_host_variable(&draft, device_ptx);
    if (line)
        spaces_doubt(line, findings);
}
