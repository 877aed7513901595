#include "validator/source/lexer.h"

#include <ctype.h>
#include <string.h>

enum {
    END_OF_SOURCE = -1,
    LONGEST_RAW_DELIMITER = 16
};

/* `at` never rests on a splice, and `end` is just past the last byte that was taken. */
typedef struct {
    Text source;
    size_t at, end;
    int line;
} Cursor;

typedef struct {
    Arena *arena;
    Cursor cursor;
    Tokens tokens;
    size_t stored; /* Tokens in the array, which ends up one more than tokens.count. */
    bool at_line_start, in_directive;
} Lexer;

typedef struct {
    const char *written, *meaning;
} Punctuator;

/* Longest first. nvcc also takes the launch brackets as Visual Studio formats them. */
static const Punctuator long_punctuators[] = {
    {"%:%:", "##"}, {"<< <", "<<<"}, {">> >", ">>>"}, {"<<<", "<<<"}, {">>>", ">>>"}, {"<<=", "<<="},
    {">>=", ">>="}, {"...", "..."},  {"->*", "->*"},  {"::", "::"},   {"->", "->"},   {"++", "++"},
    {"--", "--"},   {"<<", "<<"},    {">>", ">>"},    {"<=", "<="},   {">=", ">="},   {"==", "=="},
    {"!=", "!="},   {"&&", "&&"},    {"||", "||"},    {"+=", "+="},   {"-=", "-="},   {"*=", "*="},
    {"/=", "/="},   {"%=", "%="},    {"&=", "&="},    {"|=", "|="},   {"^=", "^="},   {"##", "##"},
    {".*", ".*"},   {"<:", "["},     {":>", "]"},     {"<%", "{"},    {"%>", "}"},    {"%:", "#"},
};

/* The length of the backslash and line end at `at`, or 0. Like GCC, it allows blanks between them. */
static size_t splice_size(Text source, size_t at) {
    if (at >= source.size || source.data[at] != '\\')
        return 0;
    size_t end = at + 1;
    while (end < source.size &&
           (source.data[end] == ' ' || source.data[end] == '\t' || source.data[end] == '\r'))
        end++;
    return end < source.size && source.data[end] == '\n' ? end + 1 - at : 0;
}

static void skip_splices(Cursor *cursor) {
    for (size_t size; (size = splice_size(cursor->source, cursor->at)) > 0; cursor->line++)
        cursor->at += size;
}

static int peek(const Cursor *cursor) {
    return cursor->at < cursor->source.size ? (unsigned char)cursor->source.data[cursor->at] : END_OF_SOURCE;
}

static void advance(Cursor *cursor) {
    if (cursor->at >= cursor->source.size)
        return;
    cursor->line += cursor->source.data[cursor->at] == '\n';
    cursor->end = ++cursor->at;
    if (peek(cursor) == '\\')
        skip_splices(cursor);
}

static int peek_second(const Cursor *cursor) {
    Cursor ahead = *cursor;
    advance(&ahead);
    return peek(&ahead);
}

static bool accept(Cursor *cursor, const char *spelling) {
    if (peek(cursor) != (unsigned char)*spelling)
        return false;
    Cursor ahead = *cursor;
    for (; *spelling; spelling++, advance(&ahead))
        if (peek(&ahead) != (unsigned char)*spelling)
            return false;
    *cursor = ahead;
    return true;
}

static bool at_line_end(const Cursor *cursor) {
    return peek(cursor) == '\n' || peek(cursor) == END_OF_SOURCE;
}

static bool is_word_byte(int byte) {
    return byte >= 0x80 || byte == '_' || byte == '$' || (byte > 0 && isalnum(byte));
}

static bool is_digit(int byte) {
    return byte >= '0' && byte <= '9';
}

static void note_unclosed(Lexer *lexer, const char *what, int line) {
    if (lexer->tokens.unclosed)
        return;
    lexer->tokens.unclosed = what;
    lexer->tokens.unclosed_line = line;
}

static void skip_block_comment(Lexer *lexer, int line) {
    while (!accept(&lexer->cursor, "*/")) {
        if (peek(&lexer->cursor) == END_OF_SOURCE) {
            note_unclosed(lexer, "comment", line);
            return;
        }
        advance(&lexer->cursor);
    }
}

static void skip_blanks(Lexer *lexer) {
    Cursor *cursor = &lexer->cursor;
    for (;;) {
        int byte = peek(cursor);
        int line = cursor->line;
        if (byte == '\n') {
            lexer->at_line_start = true;
            lexer->in_directive = false;
        }
        if (byte == ' ' || (byte >= '\t' && byte <= '\r') || byte == 0) {
            advance(cursor);
        } else if (accept(cursor, "//")) {
            while (!at_line_end(cursor))
                advance(cursor);
        } else if (accept(cursor, "/*")) {
            skip_block_comment(lexer, line);
        } else {
            return;
        }
    }
}

static TokenKind scan_quoted(Lexer *lexer) {
    Cursor *cursor = &lexer->cursor;
    int quote = peek(cursor);
    int line = cursor->line;
    for (advance(cursor); peek(cursor) != quote; advance(cursor)) {
        if (peek(cursor) == '\\')
            advance(cursor);
        if (at_line_end(cursor)) {
            note_unclosed(lexer, quote == '"' ? "string" : "character constant", line);
            return TOKEN_STRAY;
        }
    }
    advance(cursor);
    return quote == '"' ? TOKEN_STRING : TOKEN_CHARACTER;
}

/* R"delimiter( ... )delimiter", inside which a splice is just text. */
static TokenKind scan_raw_string(Lexer *lexer) {
    Cursor *cursor = &lexer->cursor;
    Text head = text_slice(cursor->source, cursor->at + 1, cursor->at + 2 + LONGEST_RAW_DELIMITER);
    size_t size = text_find(head, 0, "(");
    if (size == head.size)
        return scan_quoted(lexer);
    char closer[LONGEST_RAW_DELIMITER + 3] = ")";
    memcpy(closer + 1, head.data, size);
    closer[size + 1] = '"';
    if (strlen(closer) != size + 2 || strpbrk(closer + 1, " )\\\t\n"))
        return scan_quoted(lexer);

    size_t end = text_find(cursor->source, cursor->at + size + 2, closer);
    bool is_closed = end < cursor->source.size;
    if (is_closed)
        end += size + 2;
    else
        note_unclosed(lexer, "raw string", cursor->line);
    for (; cursor->at < end; cursor->at++)
        cursor->line += cursor->source.data[cursor->at] == '\n';
    cursor->end = end;
    skip_splices(cursor);
    return is_closed ? TOKEN_STRING : TOKEN_STRAY;
}

static Text without_splices(Arena *arena, Text written) {
    if (memchr(written.data, '\n', written.size) == NULL)
        return written;
    char *bytes = arena_new(arena, written.size + 1, 1);
    size_t size = 0;
    for (Cursor cursor = {.source = written}; peek(&cursor) != END_OF_SOURCE; advance(&cursor))
        bytes[size++] = (char)peek(&cursor);
    return (Text){bytes, size};
}

/* An identifier, or a literal with its prefix. */
static TokenKind scan_word(Lexer *lexer, Token *token) {
    Cursor *cursor = &lexer->cursor;
    while (is_word_byte(peek(cursor)))
        advance(cursor);
    if (peek(cursor) != '"' && peek(cursor) != '\'')
        return TOKEN_IDENTIFIER;
    Text prefix = without_splices(lexer->arena, text_slice(cursor->source, token->start, cursor->end));
    if (word_is_any(prefix, "L u U u8"))
        return scan_quoted(lexer);
    if (peek(cursor) != '"' || !word_is_any(prefix, "R LR uR UR u8R"))
        return TOKEN_IDENTIFIER;
    TokenKind kind = scan_raw_string(lexer);
    token->text = text_slice(cursor->source, token->start, cursor->end);
    return kind;
}

static TokenKind scan_number(Cursor *cursor) {
    for (int previous = 0;; advance(cursor)) {
        int byte = peek(cursor);
        bool is_sign = (byte == '+' || byte == '-') && previous != 0 && strchr("eEpP", previous);
        bool is_separator = byte == '\'' && is_word_byte(peek_second(cursor));
        if (!is_word_byte(byte) && byte != '.' && !is_sign && !is_separator)
            return TOKEN_NUMBER;
        previous = byte;
    }
}

static bool expects_header_name(const Lexer *lexer) {
    if (!lexer->in_directive || lexer->stored < 2)
        return false;
    const Token *last = &lexer->tokens.items[lexer->stored - 1];
    if (last[-1].starts_directive)
        return token_is_any(last, "include include_next import embed");
    return token_is(last, "(") && token_is_any(last - 1, "__has_include __has_include_next");
}

static TokenKind scan_header_name(Cursor *cursor) {
    int closer = peek(cursor) == '<' ? '>' : '"';
    for (advance(cursor); peek(cursor) != closer; advance(cursor))
        if (at_line_end(cursor))
            return TOKEN_STRAY;
    advance(cursor);
    return TOKEN_HEADER_NAME;
}

/* The two places where C++ does not take the longest match: `operator<<<T>` and `vector<::name>`. */
static bool is_shorter_than_it_looks(const Lexer *lexer, const char *written, Cursor after) {
    if (strcmp(written, "<:") == 0)
        return accept(&after, ":") && peek(&after) != ':' && peek(&after) != '>';
    bool follows_operator =
        lexer->stored > 0 && token_is(&lexer->tokens.items[lexer->stored - 1], "operator");
    return follows_operator && strlen(written) > 2 && written[2] != '=' &&
           (*written == '<' || *written == '>');
}

static TokenKind scan_punctuator(Lexer *lexer, Token *token) {
    Cursor *cursor = &lexer->cursor;
    int first = peek(cursor);
    for (size_t i = 0; i < COUNT_OF(long_punctuators); i++) {
        const Punctuator *punctuator = &long_punctuators[i];
        if (punctuator->written[0] != first)
            continue;
        Cursor after = *cursor;
        if (accept(&after, punctuator->written) &&
            !is_shorter_than_it_looks(lexer, punctuator->written, after)) {
            *cursor = after;
            token->text = text_of(punctuator->meaning);
            return TOKEN_PUNCTUATOR;
        }
    }
    advance(cursor);
    return strchr("(){}[];,.?:~!+-*/%^&|=<>#", first) ? TOKEN_PUNCTUATOR : TOKEN_STRAY;
}

static TokenKind scan_token(Lexer *lexer, Token *token) {
    Cursor *cursor = &lexer->cursor;
    int byte = peek(cursor);
    if ((byte == '<' || byte == '"') && expects_header_name(lexer))
        return scan_header_name(cursor);
    if (is_digit(byte) || (byte == '.' && is_digit(peek_second(cursor))))
        return scan_number(cursor);
    if (is_word_byte(byte))
        return scan_word(lexer, token);
    if (byte == '"' || byte == '\'')
        return scan_quoted(lexer);
    return scan_punctuator(lexer, token);
}

static void add_token(Lexer *lexer) {
    Token token = {.start = lexer->cursor.at, .line = lexer->cursor.line};
    token.kind = scan_token(lexer, &token);
    token.end = lexer->cursor.end;
    if (token.text.data == NULL)
        token.text = without_splices(lexer->arena, text_slice(lexer->cursor.source, token.start, token.end));
    token.starts_directive = lexer->at_line_start && token_is(&token, "#");
    lexer->at_line_start = false;
    lexer->in_directive |= token.starts_directive;
    token.in_directive = lexer->in_directive;
    *ARENA_PUSH(lexer->arena, lexer->tokens.items, lexer->stored) = token;
}

Tokens lex(Arena *arena, Text source) {
    Lexer lexer = {.arena = arena, .cursor = {.source = source, .line = 1}, .at_line_start = true};
    accept(&lexer.cursor, "\xEF\xBB\xBF");
    skip_splices(&lexer.cursor);
    for (skip_blanks(&lexer); peek(&lexer.cursor) != END_OF_SOURCE; skip_blanks(&lexer))
        add_token(&lexer);
    lexer.tokens.count = lexer.stored;
    *ARENA_PUSH(arena, lexer.tokens.items, lexer.stored) = (Token){
        .kind = TOKEN_END,
        .text = text_of(""),
        .start = source.size,
        .end = source.size,
        .line = lexer.cursor.line,
    };
    return lexer.tokens;
}

bool token_is(const Token *token, const char *spelling) {
    return token->text.size > 0 && token->text.data[0] == spelling[0] && text_is(token->text, spelling);
}

bool word_is_any(Text word, const char *spellings) {
    while (*spellings) {
        const char *end = strchrnul(spellings, ' ');
        if ((size_t)(end - spellings) == word.size && memcmp(spellings, word.data, word.size) == 0)
            return true;
        spellings = *end ? end + 1 : end;
    }
    return false;
}

bool token_is_any(const Token *token, const char *spellings) {
    return word_is_any(token->text, spellings);
}

/* In a launch, a >>> inside other brackets ends template arguments. */
static int change_of_depth(const Token *token, const Token *opener) {
    static const char *const pairs[][2] = {{"(", ")"}, {"[", "]"}, {"{", "}"}};
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        bool counts = token_is(opener, "<<<") || token_is(opener, pairs[i][0]);
        if (counts && (token_is(token, pairs[i][0]) || token_is(token, pairs[i][1])))
            return token_is(token, pairs[i][0]) ? 1 : -1;
    }
    return 0;
}

size_t tokens_closing(const Tokens *tokens, size_t open) {
    if (open >= tokens->count || !token_is_any(&tokens->items[open], "( [ { <<<"))
        return tokens->count;
    const Token *opener = &tokens->items[open];
    bool is_launch = token_is(opener, "<<<");
    long depth = 0;
    for (size_t i = open + 1; i < tokens->count; i++) {
        const Token *token = &tokens->items[i];
        if (opener->in_directive && (!token->in_directive || token->starts_directive))
            break;
        if (token->kind != TOKEN_PUNCTUATOR || token->in_directive != opener->in_directive)
            continue;
        if (is_launch && depth == 0 && token_is_any(token, ">>> ;"))
            return token_is(token, ";") ? tokens->count : i;
        depth += change_of_depth(token, opener);
        if (depth < 0)
            return is_launch ? tokens->count : i;
    }
    return tokens->count;
}
