#include "tests/support/testing.h"

#include "base/buffer.h"
#include "base/random.h"
#include "validator/source/lexer.h"

static const char *tokens_of(Arena *arena, const char *source) {
    SCOPED_BUFFER(listed);
    Tokens tokens = lex(arena, text_of(source));
    for (size_t i = 0; i < tokens.count; i++)
        buffer_format(&listed, "%s%.*s", i > 0 ? " | " : "", TEXT_ARGS(tokens.items[i].text));
    return arena_string(arena, buffer_text(&listed));
}

static void splits_as_cpp_does(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"a/*x*/b//c\\\nd\ne", "a | b | e"},
        {"fo\\\r\no +\\\n= 1", "foo | += | 1"},
        {"1'000 1e-5f .5 0x1p+3 1-2", "1'000 | 1e-5f | .5 | 0x1p+3 | 1 | - | 2"},
        {"u8\"a\\\"//\" L'\\''", "u8\"a\\\"//\" | L'\\''"},
        {"R\"x(a)\"\\\n)x\" b", "R\"x(a)\"\\\n)x\" | b"},
        {"%:include <a//b.h>\na<b>", "# | include | <a//b.h> | a | < | b | >"},
        {"a<:1:> v<::t>", "a | [ | 1 | ] | v | < | :: | t | >"},
        {"k<<<1,2>>> k<< <1>> >", "k | <<< | 1 | , | 2 | >>> | k | <<< | 1 | >>>"},
        {"operator<<<T>", "operator | << | < | T | >"},
    };
    SCOPED_ARENA(arena);
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(tokens_of(&arena, cases[i][0]), cases[i][1]);
}

static void knows_lines_and_directives(void **state) {
    (void)state;
    SCOPED_ARENA(arena);
    Tokens tokens = lex(&arena, text_of("/*\n*/ #define A \\\n 1\nb # \"open\nc"));
    assert_true(tokens.items[0].starts_directive && tokens.items[3].in_directive);
    assert_int_equal(tokens.items[3].line, 3);
    assert_false(tokens.items[4].in_directive || tokens.items[5].starts_directive);
    assert_string_equal(tokens.unclosed, "string");
    assert_int_equal(tokens.unclosed_line, 4);
    assert_true(token_is(&tokens.items[7], "c"));
}

static void finds_closing_brackets(void **state) {
    (void)state;
    SCOPED_ARENA(arena);
    Tokens launch = lex(&arena, text_of("<<<f(a<b<c<d>>>), 1>>> x"));
    assert_int_equal(tokens_closing(&launch, 0), launch.count - 2);
    Tokens split = lex(&arena, text_of("{\n#define A } (\n} )"));
    assert_int_equal(tokens_closing(&split, 0), 6);
    assert_int_equal(tokens_closing(&split, 5), split.count);
}

static void tokens_of_any_text_are_in_order_and_inside_it(void **state) {
    (void)state;
    static const char alphabet[] = "R\"'()\\\n/*#<>:%a1. \0\xFF";
    uint64_t seed = 1;
    for (int round = 0; round < 5000; round++) {
        SCOPED_ARENA(arena);
        size_t size = random_next(&seed) % 48;
        char *bytes = arena_new(&arena, size, 1);
        for (size_t i = 0; i < size; i++)
            bytes[i] = alphabet[random_next(&seed) % (sizeof alphabet - 1)];
        Tokens tokens = lex(&arena, (Text){bytes, size});
        for (size_t i = 0; i < tokens.count; i++) {
            const Token *token = &tokens.items[i];
            assert_true(token->text.size > 0 && token->start < token->end && token->end <= token[1].start);
        }
        assert_int_equal(tokens.items[tokens.count].start, size);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(splits_as_cpp_does),
        cmocka_unit_test(knows_lines_and_directives),
        cmocka_unit_test(finds_closing_brackets),
        cmocka_unit_test(tokens_of_any_text_are_in_order_and_inside_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
