#include "validator/task/expression.h"

#include <ctype.h>
#include <string.h>

#include "base/memory.h"

enum {
    DEEPEST_NESTING = 32
};

typedef enum {
    OR,
    AND,
    EQUAL,
    UNEQUAL,
    AT_MOST,
    AT_LEAST,
    SHIFT_LEFT,
    SHIFT_RIGHT,
    LESS,
    GREATER,
    ADD,
    SUBTRACT,
    MULTIPLY,
    DIVIDE,
    REMAINDER,
    MIN,
    MAX,
    CEIL_DIV,
} Operation;

typedef struct {
    const char *spelling;
    Operation operation;
    int precedence;
} Operator;

/* A spelling comes before its own prefixes. */
static const Operator OPERATORS[] = {
    {"||", OR, 1},      {"&&", AND, 2},      {"==", EQUAL, 3},      {"!=", UNEQUAL, 3},
    {"<=", AT_MOST, 4}, {">=", AT_LEAST, 4}, {"<<", SHIFT_LEFT, 5}, {">>", SHIFT_RIGHT, 5},
    {"<", LESS, 4},     {">", GREATER, 4},   {"+", ADD, 6},         {"-", SUBTRACT, 6},
    {"*", MULTIPLY, 7}, {"/", DIVIDE, 7},    {"%", REMAINDER, 7},
};

static const Operator FUNCTIONS[] = {{"min", MIN, 0}, {"max", MAX, 0}, {"ceil_div", CEIL_DIV, 0}};

typedef struct {
    Text rest;
    const Binding *bindings;
    size_t binding_count;
    int depth;
    Error *error;
} Parser;

static bool divide(Operation operation, int64_t left, int64_t right, int64_t *result, Error *error) {
    if (right == 0)
        return error_set(error, "division by zero");
    if (left == INT64_MIN && right == -1)
        return error_set(error, "overflow");
    int64_t remainder = left % right;
    bool rounds_up = operation == CEIL_DIV && remainder != 0 && (remainder > 0) == (right > 0);
    *result = operation == REMAINDER ? remainder : left / right + rounds_up;
    return true;
}

static bool shift(Operation operation, int64_t left, int64_t right, int64_t *result, Error *error) {
    if (right < 0 || right > 62)
        return error_set(error, "a shift by %lld", (long long)right);
    *result = left >> right;
    if (operation == SHIFT_LEFT && __builtin_mul_overflow(left, (int64_t)1 << right, result))
        return error_set(error, "overflow");
    return true;
}

/* The operations that cannot fail. */
static int64_t compare(Operation operation, int64_t left, int64_t right) {
    switch (operation) {
    case OR:
        return left || right;
    case AND:
        return left && right;
    case EQUAL:
        return left == right;
    case UNEQUAL:
        return left != right;
    case AT_MOST:
        return left <= right;
    case AT_LEAST:
        return left >= right;
    case LESS:
        return left < right;
    case GREATER:
        return left > right;
    case MIN:
        return left < right ? left : right;
    default:
        return left > right ? left : right;
    }
}

static bool apply(Operation operation, int64_t left, int64_t right, int64_t *result, Error *error) {
    switch (operation) {
    case ADD:
        return !__builtin_add_overflow(left, right, result) || error_set(error, "overflow");
    case SUBTRACT:
        return !__builtin_sub_overflow(left, right, result) || error_set(error, "overflow");
    case MULTIPLY:
        return !__builtin_mul_overflow(left, right, result) || error_set(error, "overflow");
    case DIVIDE:
    case REMAINDER:
    case CEIL_DIV:
        return divide(operation, left, right, result, error);
    case SHIFT_LEFT:
    case SHIFT_RIGHT:
        return shift(operation, left, right, result, error);
    default:
        *result = compare(operation, left, right);
        return true;
    }
}

static void advance(Parser *parser, size_t bytes) {
    while (bytes < parser->rest.size && isspace((unsigned char)parser->rest.data[bytes]))
        bytes++;
    parser->rest = text_slice(parser->rest, bytes, parser->rest.size);
}

static bool accept(Parser *parser, const char *spelling) {
    if (!text_starts_with(parser->rest, spelling))
        return false;
    advance(parser, strlen(spelling));
    return true;
}

static bool expect(Parser *parser, const char *spelling) {
    return accept(parser, spelling) || error_set(parser->error, "\"%s\" is missing", spelling);
}

/* A name or a number; empty when neither comes next. */
static Text take_word(Parser *parser) {
    Text rest = parser->rest;
    size_t size = 0;
    while (size < rest.size && (isalnum((unsigned char)rest.data[size]) || rest.data[size] == '_'))
        size++;
    advance(parser, size);
    return text_slice(rest, 0, size);
}

static bool read_number(Text word, int64_t *value, Error *error) {
    *value = 0;
    for (size_t i = 0; i < word.size; i++) {
        if (!isdigit((unsigned char)word.data[i]))
            return error_set(error, "\"%.*s\" is not a whole number", TEXT_ARGS(word));
        if (!apply(MULTIPLY, *value, 10, value, error) ||
            !apply(ADD, *value, word.data[i] - '0', value, error))
            return false;
    }
    return true;
}

static bool parse_binary(Parser *parser, int least_precedence, int64_t *value);

/* call = "(" binary "," binary ")" */
static bool parse_call(Parser *parser, Operation operation, int64_t *value) {
    int64_t second = 0;
    return expect(parser, "(") && parse_binary(parser, 0, value) && expect(parser, ",") &&
           parse_binary(parser, 0, &second) && expect(parser, ")") &&
           apply(operation, *value, second, value, parser->error);
}

/* operand = "(" binary ")" | "-" operand | number | name | function call */
static bool parse_operand(Parser *parser, int64_t *value) {
    if (accept(parser, "("))
        return parse_binary(parser, 0, value) && expect(parser, ")");
    if (accept(parser, "-"))
        return parse_binary(parser, INT32_MAX, value) && apply(SUBTRACT, 0, *value, value, parser->error);
    Text word = take_word(parser);
    if (word.size == 0)
        return error_set(parser->error, "a number or a name is missing");
    if (isdigit((unsigned char)word.data[0]))
        return read_number(word, value, parser->error);
    for (size_t i = 0; i < parser->binding_count; i++) {
        if (text_is(word, parser->bindings[i].name)) {
            *value = parser->bindings[i].value;
            return true;
        }
    }
    for (size_t i = 0; i < COUNT_OF(FUNCTIONS); i++)
        if (text_is(word, FUNCTIONS[i].spelling))
            return parse_call(parser, FUNCTIONS[i].operation, value);
    return error_set(parser->error, "unknown name \"%.*s\"", TEXT_ARGS(word));
}

static const Operator *next_operator(const Parser *parser) {
    for (size_t i = 0; parser->rest.size > 0 && i < COUNT_OF(OPERATORS); i++)
        if (text_starts_with(parser->rest, OPERATORS[i].spelling))
            return &OPERATORS[i];
    return NULL;
}

/* binary = operand { operator operand }, by precedence climbing */
static bool parse_binary(Parser *parser, int least_precedence, int64_t *value) {
    if (++parser->depth > DEEPEST_NESTING)
        return error_set(parser->error, "nested too deeply");
    if (!parse_operand(parser, value))
        return false;
    const Operator *next = NULL;
    while ((next = next_operator(parser)) && next->precedence >= least_precedence) {
        advance(parser, strlen(next->spelling));
        int64_t right = 0;
        if (!parse_binary(parser, next->precedence + 1, &right) ||
            !apply(next->operation, *value, right, value, parser->error))
            return false;
    }
    parser->depth--;
    return true;
}

bool expression_evaluate(Text expression, const Binding *bindings, size_t binding_count, int64_t *value,
                         Error *error) {
    Parser parser = {text_trim(expression), bindings, binding_count, 0, error};
    bool parsed = parse_binary(&parser, 0, value);
    if (parsed && parser.rest.size > 0)
        parsed = error_set(error, "unexpected \"%.*s\"", TEXT_ARGS(text_cut(parser.rest, 16)));
    return parsed || error_prefix(error, "in \"%.*s\"", TEXT_ARGS(text_cut(expression, 80)));
}
