/* PTX as a stream of tokens, read one at a time. The first failure ends the stream, so a reader needs no
 * check after each step: its loops stop at PTX_TOKEN_END. */
#pragma once

#include "base/error.h"
#include "base/text.h"

typedef enum {
    PTX_TOKEN_END,
    PTX_TOKEN_WORD,      /* A name with its dotted parts: "%tid.x", "ld.shared::cta.f32". */
    PTX_TOKEN_DIRECTIVE, /* One dotted part on its own: ".reg". */
    PTX_TOKEN_NUMBER,
    PTX_TOKEN_STRING, /* With its quotes. */
    PTX_TOKEN_MARK,   /* Punctuation or an operator. */
} PtxTokenKind;

typedef struct {
    Text source;
    PtxTokenKind kind; /* Of the current token. */
    Text text;
    const char *previous_end;
    bool failed;
    Error *error;
} PtxTokens;

PtxTokens ptx_tokens_of(Text source, Error *error);

/* Gives the current token's text and moves to the next. */
Text ptx_take(PtxTokens *tokens);

/* The same, for a token that must be of this kind. */
Text ptx_take_kind(PtxTokens *tokens, PtxTokenKind kind);

/* Reports the line, the current token and what was wanted there. */
void ptx_fail(PtxTokens *tokens, const char *wanted);

static inline bool ptx_at(const PtxTokens *tokens, const char *spelling) {
    size_t size = __builtin_strlen(spelling);
    return tokens->text.size == size && __builtin_memcmp(tokens->text.data, spelling, size) == 0;
}

static inline bool ptx_accept(PtxTokens *tokens, const char *spelling) {
    if (!ptx_at(tokens, spelling))
        return false;
    ptx_take(tokens);
    return true;
}

static inline void ptx_expect(PtxTokens *tokens, const char *spelling) {
    if (!ptx_accept(tokens, spelling))
        ptx_fail(tokens, spelling);
}

static inline bool ptx_is_digit(char character) {
    return character >= '0' && character <= '9';
}
