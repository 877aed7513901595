#include "validator/compile/strays.h"

#include <stdlib.h>
#include <string.h>

#include "validator/compile/spaces.h"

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

void strays_report(Text source, Text device_ptx, Findings *findings) {
    SCOPED_ARENA(arena);
    Draft draft = draft_of(&arena, source);
    if (!draft.map.is_complete || draft.tokens.count == 0)
        return;
    int line = line_of_device_variable(&draft);
    line = line ? line : line_of_host_code(&draft, device_ptx);
    if (line)
        spaces_doubt(line, findings);
}
