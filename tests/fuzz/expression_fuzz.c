/* A libFuzzer target for size expressions, such as "ceil_div(m, 16) * (n << 2)". */
#include <assert.h>
#include <stdint.h>

#include "base/arena.h"
#include "validator/task/expression.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const Binding bindings[] = {{"m", INT64_MAX}, {"n", 4097}, {"k", -1}, {"z", 0}, {"l", INT64_MIN}};
    Text text = {(const char *)data, size};
    int64_t value, again;
    Error error = {0};
    if (!expression_evaluate(text, bindings, COUNT_OF(bindings), &value, &error)) {
        assert(error.message[0]);
        return 0;
    }
    /* Parentheses change nothing, unless they nest too deeply. */
    SCOPED_ARENA(arena);
    Text wrapped = text_of(arena_format(&arena, "(%.*s)", TEXT_ARGS(text)));
    assert(!expression_evaluate(wrapped, bindings, COUNT_OF(bindings), &again, &error) || again == value);
    return 0;
}
