/* A libFuzzer target for the C++ lexer. The sources under kernels/ serve as seeds. */
#include <assert.h>
#include <stdint.h>

#include "validator/source/lexer.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    SCOPED_ARENA(arena);
    Tokens tokens = lex(&arena, (Text){(const char *)data, size});
    for (size_t i = 0; i < tokens.count; i++)
        assert(tokens.items[i].start < tokens.items[i].end &&
               tokens.items[i].end <= tokens.items[i + 1].start);
    assert(tokens_closing(&tokens, 0) <= tokens.count);
    return 0;
}
