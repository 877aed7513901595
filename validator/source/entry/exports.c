#include "validator/source/entry/exports.h"

enum {
    MOST_EXPORTS = 64
};

/* Of `&f`, `space::f` and `torch::wrap_pybind_function(f)`. */
static Text function_in(const Code *code, Span value) {
    size_t last = value.end - 1;
    while (last > value.first && token_is(&code->tokens[last], ")"))
        last--;
    return code->tokens[last].kind == TOKEN_IDENTIFIER ? code->tokens[last].text : text_of("");
}

Exports exports_of(Arena *arena, const Code *code) {
    Exports exports = {0};
    for (size_t i = 0; i < code->count && exports.count < MOST_EXPORTS; i++) {
        const Token *token = &code->tokens[i];
        exports.module_count += token_is(token, "PYBIND11_MODULE");
        if (!token_is_any(token, "def impl") || !token_is(token - 1, ".") || !token_is(token + 1, "(") ||
            token[2].kind != TOKEN_STRING)
            continue;
        Span rest = code_inside(code, i + 1);
        Span name, value;
        if (!code_next_item(code, &rest, &name) || !code_next_item(code, &rest, &value))
            continue;
        *ARENA_PUSH(arena, exports.items, exports.count) = (Export){
            .name = text_slice(token[2].text, 1, token[2].text.size - 1),
            .function = function_in(code, value),
            .is_qualified = code_has(code, value, "::"),
        };
    }
    return exports;
}
