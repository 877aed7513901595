#include "validator/ptx/tokens.h"

#include <string.h>

static inline bool is_letter(char character) {
    return (unsigned)((character | 0x20) - 'a') < 26;
}

static inline bool is_name_part(char character) {
    return is_letter(character) || ptx_is_digit(character) || character == '_' || character == '$';
}

static const char *skip_past(const char *at, const char *end, const char *closer) {
    const char *found = memmem(at, (size_t)(end - at), closer, strlen(closer));
    return found ? found + strlen(closer) : end;
}

static const char *skip_blanks(const char *at, const char *end) {
    while (at < end) {
        bool has_next = at + 1 < end;
        if ((unsigned char)*at <= ' ')
            at++;
        else if (*at == '#' || (*at == '/' && has_next && at[1] == '/'))
            at = skip_past(at, end, "\n");
        else if (*at == '/' && has_next && at[1] == '*')
            at = skip_past(at + 2, end, "*/");
        else
            break;
    }
    return at;
}

static inline const char *skip_name(const char *at, const char *end) {
    while (at < end && is_name_part(*at))
        at++;
    return at;
}

static const char *skip_dotted_part(const char *at, const char *end) {
    at = skip_name(at + 1, end);
    while (end - at > 2 && at[0] == ':' && at[1] == ':' && is_name_part(at[2]))
        at = skip_name(at + 2, end);
    return at;
}

static const char *skip_word(const char *at, const char *end) {
    at = skip_name(at + 1, end);
    while (end - at > 1 && *at == '.' && is_name_part(at[1]))
        at = skip_dotted_part(at, end);
    return at;
}

static const char *skip_number(const char *at, const char *end) {
    bool is_decimal = !(end - at > 1 && at[0] == '0' && is_letter(at[1]) && (at[1] | 0x20) != 'e');
    for (at++; at < end; at++) {
        bool is_exponent_sign = is_decimal && (*at == '+' || *at == '-') && (at[-1] | 0x20) == 'e';
        if (!is_name_part(*at) && *at != '.' && !is_exponent_sign)
            break;
    }
    return at;
}

static const char *skip_string(const char *at, const char *end) {
    for (at++; at < end; at++) {
        if (*at == '"')
            return at + 1;
        if (*at == '\\' && at + 1 < end)
            at++;
    }
    return end;
}

static const char *skip_mark(const char *at, const char *end) {
    if (end - at < 2)
        return end;
    bool is_doubled = at[1] == at[0] && strchr("<>=&|", at[0]);
    bool is_comparison = at[1] == '=' && strchr("<>!", at[0]);
    return at + (is_doubled || is_comparison ? 2 : 1);
}

Text ptx_take(PtxTokens *tokens) {
    Text taken = tokens->text;
    const char *end = tokens->source.data + tokens->source.size;
    tokens->previous_end = taken.data + taken.size;
    const char *start = skip_blanks(tokens->previous_end, end);
    const char *stop = start;
    char next = end - start > 1 ? start[1] : ' ';
    if (start == end) {
        tokens->kind = PTX_TOKEN_END;
    } else if (ptx_is_digit(*start) || (*start == '.' && ptx_is_digit(next))) {
        tokens->kind = PTX_TOKEN_NUMBER;
        stop = skip_number(start, end);
    } else if (is_name_part(*start) || (*start == '%' && is_name_part(next))) {
        tokens->kind = PTX_TOKEN_WORD;
        stop = skip_word(start, end);
    } else if (*start == '.') {
        tokens->kind = PTX_TOKEN_DIRECTIVE;
        stop = skip_dotted_part(start, end);
    } else if (*start == '"') {
        tokens->kind = PTX_TOKEN_STRING;
        stop = skip_string(start, end);
    } else {
        tokens->kind = PTX_TOKEN_MARK;
        stop = skip_mark(start, end);
    }
    tokens->text = (Text){start, (size_t)(stop - start)};
    return taken;
}

PtxTokens ptx_tokens_of(Text source, Error *error) {
    if (source.data == NULL)
        source = text_of("");
    PtxTokens tokens = {.source = source, .text = {source.data, 0}, .error = error};
    ptx_take(&tokens);
    return tokens;
}

Text ptx_take_kind(PtxTokens *tokens, PtxTokenKind kind) {
    static const char *const names[] = {
        [PTX_TOKEN_END] = "the end",           [PTX_TOKEN_WORD] = "a name",
        [PTX_TOKEN_DIRECTIVE] = "a directive", [PTX_TOKEN_NUMBER] = "a number",
        [PTX_TOKEN_STRING] = "a string",       [PTX_TOKEN_MARK] = "punctuation",
    };
    if (tokens->kind != kind)
        ptx_fail(tokens, names[kind]);
    return ptx_take(tokens);
}

void ptx_fail(PtxTokens *tokens, const char *wanted) {
    if (tokens->failed)
        return;
    size_t line = 1;
    for (const char *at = tokens->source.data; at < tokens->text.data; at++)
        line += *at == '\n';
    Text found = tokens->kind == PTX_TOKEN_END ? text_of("the end") : text_cut(tokens->text, 60);
    error_format(tokens->error, "PTX line %zu: expected %s before %.*s", line, wanted, TEXT_ARGS(found));
    tokens->failed = true;
    tokens->kind = PTX_TOKEN_END;
    tokens->text = (Text){tokens->source.data + tokens->source.size, 0};
}
