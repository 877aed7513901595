#include "validator/source/python/tokens.h"

#include <ctype.h>
#include <string.h>

#include "validator/source/lexer.h"

enum {
    DEEPEST_INDENTATION = 64
};

typedef struct {
    Arena *arena;
    Text text;
    size_t at;
    int line;
    PythonTokens tokens;
    size_t brackets;
    size_t indents[DEEPEST_INDENTATION]; /* The first is 0. */
    size_t level;
} Scanner;

static int byte_at(const Scanner *scanner, size_t at) {
    return at < scanner->text.size ? (unsigned char)scanner->text.data[at] : '\n';
}

static bool is_word_byte(int byte) {
    return isalnum(byte) || byte == '_' || byte >= 0x80;
}

static void add(Scanner *scanner, PythonTokenKind kind, size_t end) {
    Text text = text_slice(scanner->text, scanner->at, end);
    *ARENA_PUSH(scanner->arena, scanner->tokens.items, scanner->tokens.count) =
        (PythonToken){kind, text, scanner->line};
    for (size_t i = 0; i < text.size; i++)
        scanner->line += text.data[i] == '\n';
    scanner->at += text.size;
}

static void add_string(Scanner *scanner, size_t open) {
    int quote = byte_at(scanner, open);
    size_t size = byte_at(scanner, open + 1) == quote && byte_at(scanner, open + 2) == quote ? 3 : 1;
    size_t at = open + size;
    for (size_t quotes = 0; quotes < size; at++) {
        int byte = byte_at(scanner, at);
        if (at >= scanner->text.size || (byte == '\n' && size == 1)) {
            scanner->tokens.is_unfinished |= size == 3;
            add(scanner, PYTHON_STRAY, at);
            return;
        }
        quotes = byte == quote ? quotes + 1 : 0;
        at += byte == '\\';
    }
    add(scanner, PYTHON_STRING, at);
}

static void add_word(Scanner *scanner) {
    size_t end = scanner->at;
    while (is_word_byte(byte_at(scanner, end)))
        end++;
    bool is_prefix =
        word_is_any(text_slice(scanner->text, scanner->at, end), "r R f F b B u U rf fr Rf fR RF FR rb br");
    if (is_prefix && (byte_at(scanner, end) == '"' || byte_at(scanner, end) == '\''))
        add_string(scanner, end);
    else
        add(scanner, PYTHON_NAME, end);
}

static void add_number(Scanner *scanner) {
    size_t end = scanner->at + 1;
    for (;; end++) {
        int byte = byte_at(scanner, end);
        bool is_sign = (byte == '+' || byte == '-') && tolower(byte_at(scanner, end - 1)) == 'e';
        if (!isalnum(byte) && byte != '.' && byte != '_' && !is_sign)
            break;
    }
    add(scanner, PYTHON_NUMBER, end);
}

static void add_operator(Scanner *scanner) {
    static const char long_operators[] =
        "**= //= >>= <<= ... ** // >> << <= >= == != -> := += -= *= /= %= &= |= ^= @=";
    for (size_t size = 3; size > 1; size--) {
        if (word_is_any(text_slice(scanner->text, scanner->at, scanner->at + size), long_operators)) {
            add(scanner, PYTHON_OPERATOR, scanner->at + size);
            return;
        }
    }
    int byte = byte_at(scanner, scanner->at);
    scanner->brackets += byte == '(' || byte == '[' || byte == '{';
    scanner->brackets -= scanner->brackets > 0 && (byte == ')' || byte == ']' || byte == '}');
    add(scanner, byte != 0 && strchr("()[]{}+-*/%@&|^~<>=.,:;", byte) ? PYTHON_OPERATOR : PYTHON_STRAY,
        scanner->at + 1);
}

static void indent_to(Scanner *scanner, size_t column) {
    if (column > scanner->indents[scanner->level] && scanner->level + 1 < DEEPEST_INDENTATION) {
        scanner->indents[++scanner->level] = column;
        add(scanner, PYTHON_INDENT, scanner->at);
    }
    for (; column < scanner->indents[scanner->level]; scanner->level--)
        add(scanner, PYTHON_DEDENT, scanner->at);
    if (column != scanner->indents[scanner->level])
        add(scanner, PYTHON_STRAY, scanner->at);
}

static void add_token(Scanner *scanner) {
    int byte = byte_at(scanner, scanner->at);
    if (isdigit(byte) || (byte == '.' && isdigit(byte_at(scanner, scanner->at + 1))))
        add_number(scanner);
    else if (is_word_byte(byte))
        add_word(scanner);
    else if (byte == '"' || byte == '\'')
        add_string(scanner, scanner->at);
    else
        add_operator(scanner);
}

/* A statement's line, with those that brackets and backslashes join to it. */
static void scan_line(Scanner *scanner) {
    size_t start = scanner->at;
    bool is_blank = true;
    while (scanner->at < scanner->text.size) {
        int byte = byte_at(scanner, scanner->at);
        bool is_joined = byte == '\\' && byte_at(scanner, scanner->at + 1) == '\n';
        if (byte == '#') {
            scanner->at = text_find(scanner->text, scanner->at, "\n");
        } else if (isspace(byte) || is_joined) {
            scanner->at += 1 + is_joined;
            scanner->line += byte == '\n' || is_joined;
            if (byte == '\n' && scanner->brackets == 0)
                break;
        } else {
            if (is_blank)
                indent_to(scanner, scanner->at - start);
            is_blank = false;
            add_token(scanner);
        }
    }
    if (!is_blank)
        add(scanner, PYTHON_NEWLINE, scanner->at);
}

PythonTokens python_tokens(Arena *arena, Text text) {
    Scanner scanner = {.arena = arena, .text = text, .line = 1};
    while (scanner.at < text.size)
        scan_line(&scanner);
    scanner.tokens.is_unfinished |= scanner.brackets > 0;
    indent_to(&scanner, 0);
    add(&scanner, PYTHON_END, scanner.at);
    return scanner.tokens;
}
