/* Literals and constant expressions. Integers are 64 bits wide, signed or unsigned, and reals are doubles. */
#include <stdlib.h>
#include <string.h>

#include "validator/ptx/parser.h"

typedef struct {
    PtxOperandKind kind;
    bool is_unsigned;
    uint64_t bits;
} Value;

static Value signed_value(uint64_t bits) {
    return (Value){PTX_INTEGER, false, bits};
}

static Value unsigned_value(uint64_t bits) {
    return (Value){PTX_INTEGER, true, bits};
}

static Value real_value(double real) {
    Value value = {.kind = PTX_FLOAT64};
    memcpy(&value.bits, &real, sizeof real);
    return value;
}

static double real_of(Value value) {
    double real;
    float single;
    uint32_t low = (uint32_t)value.bits;
    memcpy(&real, &value.bits, sizeof real);
    memcpy(&single, &low, sizeof single);
    if (value.kind == PTX_INTEGER)
        return value.is_unsigned ? (double)value.bits : (double)(int64_t)value.bits;
    return value.kind == PTX_FLOAT32 ? single : real;
}

static bool parse_digits(Text digits, unsigned base, uint64_t *number) {
    *number = 0;
    for (size_t i = 0; i < digits.size; i++) {
        char character = digits.data[i];
        unsigned digit =
            (unsigned)(ptx_is_digit(character) ? character - '0' : (character | 0x20) - 'a' + 10);
        if (digit >= base)
            return false;
        *number = *number * base + digit;
    }
    return digits.size > 0;
}

static bool parse_real(Text text, Value *value) {
    char copy[128] = {0};
    char *end;
    if (text.size >= sizeof copy)
        return false;
    memcpy(copy, text.data, text.size);
    *value = real_value(strtod(copy, &end));
    return *end == '\0';
}

static bool parse_literal(Text text, Value *value) {
    int prefix = text.size > 2 && text.data[0] == '0' ? text.data[1] | 0x20 : 0;
    if (prefix == 'f' || prefix == 'd') {
        value->kind = prefix == 'f' ? PTX_FLOAT32 : PTX_FLOAT64;
        return parse_digits(text_slice(text, 2, text.size), 16, &value->bits);
    }
    bool has_suffix = (text.data[text.size - 1] | 0x20) == 'u';
    Text digits = {text.data, text.size - has_suffix};
    unsigned base = text.data[0] == '0' ? 8 : 10;
    if (prefix == 'x' || prefix == 'b') {
        base = prefix == 'x' ? 16 : 2;
        digits = text_slice(digits, 2, digits.size);
    }
    if (!parse_digits(digits, base, &value->bits))
        return parse_real(text, value);
    value->is_unsigned = has_suffix || value->bits > INT64_MAX;
    return true;
}

static Value read_literal(PtxTokens *tokens) {
    Value value = signed_value(0);
    if (tokens->kind != PTX_TOKEN_NUMBER || !parse_literal(tokens->text, &value))
        ptx_fail(tokens, "a number");
    ptx_take(tokens);
    return value;
}

static Value read_conditional(PtxParser *parser);
static Value read_unary(PtxParser *parser);

/* "(" (".s64" | ".u64") ")" unary | "(" conditional ")" */
static Value read_parenthesised(PtxParser *parser) {
    PtxTokens *tokens = &parser->tokens;
    bool is_unsigned = ptx_accept(tokens, ".u64");
    if (is_unsigned || ptx_accept(tokens, ".s64")) {
        ptx_expect(tokens, ")");
        return (Value){PTX_INTEGER, is_unsigned, read_unary(parser).bits};
    }
    Value value = read_conditional(parser);
    ptx_expect(tokens, ")");
    return value;
}

static Value negated(Value value) {
    if (value.kind == PTX_INTEGER)
        value.bits = -value.bits;
    else
        value.bits ^= 1ULL << (value.kind == PTX_FLOAT32 ? 31 : 63);
    return value;
}

static Value read_unary(PtxParser *parser) {
    PtxTokens *tokens = &parser->tokens;
    Value value;
    ptx_descend(parser);
    if (ptx_accept(tokens, "-"))
        value = negated(read_unary(parser));
    else if (ptx_accept(tokens, "+"))
        value = read_unary(parser);
    else if (ptx_accept(tokens, "!"))
        value = signed_value(read_unary(parser).bits == 0);
    else if (ptx_accept(tokens, "~"))
        value = unsigned_value(~read_unary(parser).bits);
    else if (ptx_accept(tokens, "("))
        value = read_parenthesised(parser);
    else if (ptx_accept(tokens, "WARP_SZ"))
        value = signed_value(32);
    else
        value = read_literal(tokens);
    parser->depth--;
    return value;
}

typedef enum {
    OR_ELSE,
    AND_ALSO,
    OR,
    XOR,
    AND,
    EQUAL,
    UNEQUAL,
    LESS,
    GREATER,
    AT_MOST,
    AT_LEAST,
    SHIFT_LEFT,
    SHIFT_RIGHT,
    ADD,
    SUBTRACT,
    MULTIPLY,
    DIVIDE,
    REMAINDER,
    NO_OPERATOR,
} Operator;

static const struct {
    const char *spelling;
    int precedence;
} operators[] = {
    [OR_ELSE] = {"||", 1},     [AND_ALSO] = {"&&", 2},  [OR] = {"|", 3},         [XOR] = {"^", 4},
    [AND] = {"&", 5},          [EQUAL] = {"==", 6},     [UNEQUAL] = {"!=", 6},   [LESS] = {"<", 7},
    [GREATER] = {">", 7},      [AT_MOST] = {"<=", 7},   [AT_LEAST] = {">=", 7},  [SHIFT_LEFT] = {"<<", 8},
    [SHIFT_RIGHT] = {">>", 8}, [ADD] = {"+", 9},        [SUBTRACT] = {"-", 9},   [MULTIPLY] = {"*", 10},
    [DIVIDE] = {"/", 10},      [REMAINDER] = {"%", 10}, [NO_OPERATOR] = {"", 0},
};

static Operator current_operator(const PtxTokens *tokens) {
    if (tokens->kind != PTX_TOKEN_MARK || strchr(",;]}", tokens->text.data[0]))
        return NO_OPERATOR;
    Operator found = 0;
    while (found < NO_OPERATOR && !ptx_at(tokens, operators[found].spelling))
        found++;
    return found;
}

static Value compared(Operator operation, bool is_less, bool is_equal, bool is_greater) {
    switch (operation) {
    case EQUAL:
        return signed_value(is_equal);
    case UNEQUAL:
        return signed_value(!is_equal);
    case LESS:
        return signed_value(is_less);
    case GREATER:
        return signed_value(is_greater);
    case AT_MOST:
        return signed_value(is_less || is_equal);
    default:
        return signed_value(is_greater || is_equal);
    }
}

static Value apply_to_reals(PtxTokens *tokens, Operator operation, double left, double right) {
    switch (operation) {
    case ADD:
        return real_value(left + right);
    case SUBTRACT:
        return real_value(left - right);
    case MULTIPLY:
        return real_value(left * right);
    case DIVIDE:
        return real_value(left / right);
    default:
        if (operation < EQUAL || operation > AT_LEAST)
            ptx_fail(tokens, "integer operands");
        return compared(operation, (left < right), (left == right), (left > right));
    }
}

static uint64_t quotient(uint64_t left, uint64_t right, bool is_unsigned) {
    if (is_unsigned)
        return left / right;
    return (int64_t)right == -1 ? -left : (uint64_t)((int64_t)left / (int64_t)right);
}

static Value apply_to_integers(PtxTokens *tokens, Operator operation, Value first, Value second) {
    bool is_unsigned = first.is_unsigned || second.is_unsigned;
    uint64_t left = first.bits, right = second.bits;
    bool is_less = is_unsigned ? left < right : (int64_t)left < (int64_t)right;
    switch (operation) {
    case OR_ELSE:
        return signed_value(left || right);
    case AND_ALSO:
        return signed_value(left && right);
    case OR:
        return unsigned_value(left | right);
    case XOR:
        return unsigned_value(left ^ right);
    case AND:
        return unsigned_value(left & right);
    case SHIFT_LEFT:
        return (Value){PTX_INTEGER, first.is_unsigned, left << (right & 63)};
    case SHIFT_RIGHT:
        return first.is_unsigned ? unsigned_value(left >> (right & 63))
                                 : signed_value((uint64_t)((int64_t)left >> (right & 63)));
    case ADD:
        return (Value){PTX_INTEGER, is_unsigned, left + right};
    case SUBTRACT:
        return (Value){PTX_INTEGER, is_unsigned, left - right};
    case MULTIPLY:
        return (Value){PTX_INTEGER, is_unsigned, left * right};
    case DIVIDE:
    case REMAINDER:
        if (right == 0) {
            ptx_fail(tokens, "a divisor other than zero");
            return first;
        }
        if (operation == REMAINDER)
            return signed_value(left % right);
        return (Value){PTX_INTEGER, is_unsigned, quotient(left, right, is_unsigned)};
    default:
        return compared(operation, is_less, left == right, !is_less && left != right);
    }
}

static Value read_binary(PtxParser *parser, int least_precedence) {
    PtxTokens *tokens = &parser->tokens;
    Value left = read_unary(parser);
    for (;;) {
        Operator operation = current_operator(tokens);
        if (operators[operation].precedence < least_precedence)
            return left;
        ptx_take(tokens);
        Value right = read_binary(parser, operators[operation].precedence + 1);
        if (left.kind == PTX_INTEGER && right.kind == PTX_INTEGER)
            left = apply_to_integers(tokens, operation, left, right);
        else
            left = apply_to_reals(tokens, operation, real_of(left), real_of(right));
    }
}

static Value read_conditional(PtxParser *parser) {
    Value condition = read_binary(parser, 1);
    if (!ptx_accept(&parser->tokens, "?"))
        return condition;
    ptx_descend(parser);
    Value if_true = read_conditional(parser);
    ptx_expect(&parser->tokens, ":");
    Value if_false = read_conditional(parser);
    parser->depth--;
    return condition.bits ? if_true : if_false;
}

PtxOperand ptx_read_constant(PtxParser *parser) {
    Value value = read_conditional(parser);
    return (PtxOperand){.kind = value.kind, .bits = value.bits};
}

static uint64_t integer_of(PtxParser *parser, Value value) {
    if (value.kind != PTX_INTEGER)
        ptx_fail(&parser->tokens, "an integer");
    return value.bits;
}

uint64_t ptx_read_integer(PtxParser *parser) {
    return integer_of(parser, read_literal(&parser->tokens));
}

int64_t ptx_read_offset(PtxParser *parser) {
    if (!ptx_accept(&parser->tokens, "+") && !ptx_at(&parser->tokens, "-"))
        return 0;
    return (int64_t)integer_of(parser, read_conditional(parser));
}
