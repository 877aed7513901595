/* Finds code that has no fences. A run starts at a line that only code would have, and lasts until prose
 * comes outside all brackets, so a response that is nothing but a source file stays whole. */
#include <ctype.h>
#include <string.h>

#include "validator/source/extract/blocks.h"
#include "validator/source/lexer.h"

enum {
    SENTENCE_WORDS = 6 /* No declaration has so many bare words in a row. */
};

static const char directives[] =
    "include define undef pragma if ifdef ifndef elif else endif error warning line";
static const char declaration_starts[] =
    "__global__ __device__ __host__ __constant__ __managed__ __forceinline__ __launch_bounds__ extern "
    "template "
    "static inline constexpr const typedef using namespace struct class enum union void int float double "
    "unsigned bool auto dim3 torch at std PYBIND11_MODULE";

typedef struct {
    Arena *arena;
    Blocks blocks;
    const char *prose_start;
    const char *start, *end; /* Of the run so far; `start` is NULL outside one. */
    long depth;
    bool in_comment, is_continued;
} Scanner;

static Text leading_word(Text line) {
    size_t size = 0;
    while (size < line.size && (isalnum((unsigned char)line.data[size]) || line.data[size] == '_'))
        size++;
    return text_slice(line, 0, size);
}

static bool ends_in(Text line, const char *characters) {
    return line.size > 0 && line.data[line.size - 1] != '\0' && strchr(characters, line.data[line.size - 1]);
}

static bool has(Text line, const char *needle) {
    return text_find(line, 0, needle) < line.size;
}

static bool is_directive(Text line) {
    return text_starts_with(line, "#") &&
           word_is_any(leading_word(text_trim(text_slice(line, 1, line.size))), directives);
}

static bool is_python_line(Text line) {
    Text word = leading_word(line);
    Text rest = text_trim(text_slice(line, word.size, line.size));
    if (text_is(word, "import"))
        return leading_word(rest).size > 0 && !ends_in(rest, ";.:");
    if (text_is(word, "from"))
        return has(line, " import ") && !ends_in(rest, ";.:");
    if (text_is(word, "def") || (text_is(word, "class") && has(line, "(")))
        return has(line, "(") && ends_in(rest, ":(,");
    bool opens_string = text_ends_with(rest, "\"\"\"") || text_ends_with(rest, "'''");
    return (word.size > 0 && text_starts_with(rest, "=") && opens_string) ||
           text_starts_with(line, "@triton.") || text_starts_with(line, "@cute.");
}

bool looks_like_python(Text text) {
    Text line;
    while (text_next_line(&text, &line))
        if (is_python_line(line))
            return true;
    return false;
}

static bool reads_as_sentence(Text line) {
    size_t words = 0;
    for (size_t at = 0; at < line.size && words < SENTENCE_WORDS;) {
        Text word = leading_word(text_slice(line, at, line.size));
        at += word.size + 1;
        bool is_bare = word.size > 0 && !word_is_any(word, declaration_starts) &&
                       (at > line.size || line.data[at - 1] == ' ');
        words = is_bare ? words + 1 : 0;
    }
    return words == SENTENCE_WORDS;
}

/* "Then the launcher": a capital, and then words and nothing else. */
static bool reads_as_heading(Text line) {
    for (size_t i = 0; i < line.size; i++)
        if (!isalpha((unsigned char)line.data[i]) && line.data[i] != ' ' && line.data[i] != '\'')
            return false;
    return has(line, " ") && isupper((unsigned char)line.data[0]) && !isupper((unsigned char)line.data[1]);
}

static Text without_comment(Text line) {
    line = text_slice(line, 0, text_find(line, 0, "//"));
    return text_trim(text_slice(line, 0, text_find(line, 0, "/*")));
}

static bool is_prose(Text line) {
    Text code = without_comment(line);
    if (code.size == 0 || is_directive(line))
        return false;
    unsigned char first = code.data[0];
    if (first >= 0x80 || isdigit(first) || strchr("#<`-|$~>=", first) || text_starts_with(code, "**") ||
        text_starts_with(code, "* "))
        return true;
    if (word_is_any(leading_word(code), "nvcc gcc python python3 make") || reads_as_heading(code))
        return true;
    return (ends_in(code, ".:!?") && !text_ends_with(code, "::")) || has(code, "`") ||
           (!has(code, "\"") && reads_as_sentence(code));
}

static bool starts_code(Text line) {
    if (is_directive(line) || text_starts_with(line, "//") || text_starts_with(line, "/*"))
        return true;
    if (is_prose(line) && !text_starts_with(line, "__global__ void "))
        return false;
    Text code = without_comment(line);
    if (word_is_any(leading_word(code), declaration_starts))
        return ends_in(code, ";{}(),>") || text_starts_with(code, "__") ||
               text_starts_with(code, "extern \"");
    return ends_in(code, ";{") && (has(code, "(") || has(code, "="));
}

static size_t end_of_quote(Text line, size_t open) {
    size_t at = open + 1;
    while (at < line.size && line.data[at] != line.data[open])
        at += line.data[at] == '\\' ? 2 : 1;
    return at;
}

static void count_brackets(Scanner *scanner, Text line) {
    for (size_t at = 0; at < line.size; at++) {
        char byte = line.data[at];
        int next = at + 1 < line.size ? line.data[at + 1] : 0;
        if (byte == (scanner->in_comment ? '*' : '/') && next == (scanner->in_comment ? '/' : '*')) {
            scanner->in_comment = !scanner->in_comment;
            at++;
        } else if (scanner->in_comment) {
            continue;
        } else if (byte == '/' && next == '/') {
            return;
        } else if (byte == '"' || byte == '\'') {
            at = end_of_quote(line, at);
        } else {
            scanner->depth += (byte == '{' || byte == '(') - (byte == '}' || byte == ')');
        }
    }
}

static void end_run(Scanner *scanner, const char *label, bool ends_response) {
    if (scanner->start == NULL)
        return;
    *ARENA_PUSH(scanner->arena, scanner->blocks.items, scanner->blocks.count) = (Block){
        .text = dedent(scanner->arena, (Text){scanner->start, (size_t)(scanner->end - scanner->start)}),
        .label = text_of(label),
        .lead_in = {scanner->prose_start, (size_t)(scanner->start - scanner->prose_start)},
        .ends_response = ends_response,
    };
    *scanner = (Scanner){.arena = scanner->arena, .blocks = scanner->blocks, .prose_start = scanner->end};
}

/* Takes <code>, <file name="a.cu"> and <![CDATA[ from the start of a line that goes on. */
static Text without_opening_tags(Text line) {
    for (Text trimmed = text_trim(line);; line = trimmed) {
        bool is_tag = trimmed.size > 1 && trimmed.data[0] == '<' && isalpha((unsigned char)trimmed.data[1]);
        size_t size = text_starts_with(trimmed, "<![CDATA[") ? strlen("<![CDATA[")
                      : is_tag                               ? text_find(trimmed, 0, ">") + 1
                                                             : 0;
        if (size == 0 || size >= trimmed.size)
            return line;
        trimmed = text_slice(trimmed, size, trimmed.size);
    }
}

/* Where a closing tag or a fence ends the code on this line, or the line's size. */
static size_t end_of_markup(Text line) {
    Text code = text_slice(line, 0, text_find(line, 0, "//"));
    Text trimmed = text_trim(code);
    size_t end = text_find(code, 0, "```");
    size_t tag = text_find(code, 0, "</");
    if (tag + 2 < end && isalpha((unsigned char)code.data[tag + 2]) && ends_in(trimmed, ">"))
        end = tag;
    size_t data_end = text_find(code, 0, "]]>");
    if (data_end < end && ends_in(trimmed, ">"))
        end = data_end;
    return end < code.size ? end : line.size;
}

/* In Python, prose starts at the margin, outside strings, and is no statement. */
static bool is_prose_in_python(Text line) {
    static const char keywords[] =
        "import from def class if elif else for while try except finally with assert del raise return pass";
    Text word = leading_word(line);
    if (line.size == 0 || strchr(" \t#@)]}\"'", line.data[0]) || word_is_any(word, keywords))
        return false;
    Text rest = text_slice(line, word.size, line.size);
    if (word.size == 0 || isdigit((unsigned char)word.data[0]))
        return !strchr("([{", line.data[0]);
    Text after = text_trim(rest);
    bool is_next_word = rest.size > after.size && leading_word(after).size > 0;
    bool is_label = text_starts_with(after, ":") && !has(line, "=");
    bool is_sentence =
        text_starts_with(rest, "'") || (ends_in(after, ".!?") && !has(line, "=") && !has(line, "#"));
    return is_next_word || is_label || is_sentence ||
           (!has(line, "=") && !has(line, "(") && !ends_in(after, "\\[{"));
}

/* Follows strings and brackets through a line of Python. `quote` is the one that is open, or NULL. */
static void scan_python(Text line, const char **quote, long *depth) {
    static const char *const quotes[] = {"\"\"\"", "'''", "\"", "'"};
    for (size_t at = 0; at < line.size && (*quote || line.data[at] != '#'); at++) {
        Text rest = text_slice(line, at, line.size);
        const char *met = *quote && text_starts_with(rest, *quote) ? *quote : NULL;
        for (size_t i = 0; !*quote && !met && i < COUNT_OF(quotes); i++)
            met = text_starts_with(rest, quotes[i]) ? quotes[i] : NULL;
        if (met) {
            at += strlen(met) - 1;
            *quote = *quote ? NULL : met;
        } else if (*quote) {
            at += line.data[at] == '\\';
        } else if (line.data[at]) {
            *depth += (strchr("([{", line.data[at]) != NULL) - (strchr(")]}", line.data[at]) != NULL);
        }
    }
    if (*quote && strlen(*quote) == 1 && !text_ends_with(line, "\\"))
        *quote = NULL;
}

/* Python runs to the next closing tag, fence or line of prose. */
static Text take_python(Scanner *scanner, Text rest) {
    scanner->start = scanner->end = rest.data;
    const char *quote = NULL;
    long depth = 0;
    Text line;
    while (text_next_line(&rest, &line)) {
        bool is_markup =
            text_starts_with(line, "```") || text_starts_with(line, "</") || text_starts_with(line, "]]>");
        if (is_markup || (quote == NULL && depth <= 0 && is_prose_in_python(line))) {
            end_run(scanner, "python", false);
            return rest;
        }
        scan_python(line, &quote, &depth);
        scanner->end = rest.data;
    }
    end_run(scanner, "python", true);
    return rest;
}

static void take_line(Scanner *scanner, Text line, Text rest) {
    size_t size = scanner->in_comment ? line.size : end_of_markup(line);
    Text code = text_trim(text_slice(line, 0, size));
    bool is_inside = scanner->depth > 0 || scanner->in_comment || scanner->is_continued;
    if (scanner->start && !is_inside && is_prose(code) && !starts_code(code))
        end_run(scanner, "", false);
    if (scanner->start == NULL && !starts_code(code))
        return;
    if (scanner->start == NULL)
        scanner->start = scanner->end = line.data;
    count_brackets(scanner, code);
    bool starts_declaration =
        word_is_any(leading_word(code), declaration_starts) && ends_in(without_comment(code), ")>");
    scanner->is_continued = ends_in(code, "\\,=") || starts_declaration;
    /* A few words after the code, such as "Done", belong to it only if more code follows. */
    if (code.size > 0 && (is_inside || starts_code(code) || ends_in(without_comment(code), ";{}(),=")))
        scanner->end = size < line.size ? line.data + size : rest.data;
    if (size < line.size)
        end_run(scanner, "", false);
}

/* Whether nothing but comments and a docstring comes before the first line of Python. */
static bool is_python_file(Text answer) {
    const char *quote = NULL;
    long depth = 0;
    Text line;
    while (text_next_line(&answer, &line)) {
        bool is_preamble = quote || text_trim(line).size == 0 || text_starts_with(line, "\"\"\"") ||
                           text_starts_with(line, "'''") || (line.data[0] == '#' && !is_directive(line));
        if (!is_preamble)
            return is_python_line(line);
        scan_python(line, &quote, &depth);
    }
    return false;
}

Blocks plain_blocks(Arena *arena, Text answer) {
    Scanner scanner = {.arena = arena, .prose_start = answer.data};
    Text line;
    for (Text rest = is_python_file(answer) ? take_python(&scanner, answer) : answer;
         text_next_line(&rest, &line);) {
        if (scanner.start == NULL)
            line = without_opening_tags(line);
        if (scanner.depth <= 0 && !scanner.in_comment && is_python_line(line)) {
            end_run(&scanner, "", false);
            rest = take_python(&scanner, (Text){line.data, (size_t)(rest.data + rest.size - line.data)});
        } else {
            take_line(&scanner, line, rest);
        }
    }
    end_run(&scanner, "", true);
    return scanner.blocks;
}
