#include "validator/source/outline/fingerprint.h"

#include "base/buffer.h"

/* The x of threadIdx.x is not the source's own name, even where it also has a parameter x. */
static bool is_own_name(const Outline *outline, const Token *token, const Token *previous) {
    if (token->kind != TOKEN_IDENTIFIER || !names_find(&outline->declared, token->text))
        return false;
    return previous == NULL || !token_is_any(previous, ". -> ::");
}

Sha256 fingerprint_of(const Outline *outline) {
    SCOPED_ARENA(scratch);
    SCOPED_BUFFER(normalised);
    Names numbers = {.arena = &scratch};
    const Tokens *tokens = &outline->code.all;
    for (size_t i = 0; i < tokens->count; i++) {
        const Token *token = &tokens->items[i];
        if (is_own_name(outline, token, i > 0 ? token - 1 : NULL)) {
            size_t *number = names_add(&numbers, token->text);
            if (*number == 0)
                *number = numbers.count;
            buffer_format(&normalised, "@%zu", *number);
        } else {
            buffer_append(&normalised, token->text);
        }
        bool ends_directive = token->in_directive && (!token[1].in_directive || token[1].starts_directive);
        buffer_append_char(&normalised, ends_directive ? '\n' : ' ');
    }
    return sha256_of(buffer_text(&normalised));
}
