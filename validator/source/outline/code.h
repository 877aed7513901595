/* A source's tokens, sorted into directives and code, with the code's brackets paired. Macros are not
 * expanded, and only the conditions that need no header are decided: the compiler is the judge of the rest.
 */
#pragma once

#include "validator/source/lexer.h"
#include "validator/source/names.h"

/* Tokens [first, end). */
typedef struct {
    size_t first, end;
} Span;

typedef struct {
    const Token *tokens; /* From the #. */
    size_t count;
    bool is_conditional; /* Under an #if that could go either way. */
} Directive;

typedef struct {
    Text source;
    Tokens all;
    /* What is neither in a directive nor under a false #if. A TOKEN_END stands before the first and after the
     * last, so every token has neighbours. */
    const Token *tokens;
    size_t count;
    const bool *is_conditional; /* For each token. */
    const size_t *partner;      /* For each (, [, { and <<<: its closer, or `count`. */
    const Token *misfit;        /* The first closer without an opener of its kind, or NULL. */
    const Token *left_open;     /* The innermost bracket that was open there or at the end, or NULL. */
    bool hides_brackets;        /* An #if or a macro has brackets, which makes the last two unreliable. */
    Directive *directives;      /* Those not under a false #if, less the conditions themselves. */
    size_t directive_count;
    Names macros; /* Each to its last #define among the directives. */
} Code;

Code code_of(Arena *arena, Text source);

bool directive_is(const Directive *directive, const char *name);

/* What an #include names, without its brackets or quotes; empty for any other directive. */
Text directive_header(const Directive *directive);

/* The index after the token, or after the whole bracket that it opens. At most `count`. */
size_t code_after(const Code *code, size_t index);

/* The first token in the span that is one of `spellings`, or span.end. The second skips brackets. */
size_t code_find(const Code *code, Span span, const char *spellings);
size_t code_find_outside_brackets(const Code *code, Span span, const char *spellings);
bool code_has(const Code *code, Span span, const char *spellings);

/* What lies inside the bracket that opens at `open`. */
Span code_inside(const Code *code, size_t open);

/* Moves the first item of a list with commas from `rest` to `item`. False when nothing is left. */
bool code_next_item(const Code *code, Span *rest, Span *item);
