#include "validator/source/python/follower.h"

#include <math.h>

static const char comparisons[] = "< > <= >= == != is";
static const char dtypes[] =
    "torch.float32 torch.float64 torch.float16 torch.bfloat16 torch.int32 torch.int64 torch.int8 torch.uint8";

static bool is_number(Value value) {
    return value.type == VALUE_INTEGER || value.type == VALUE_REAL;
}

static bool is_whole(Value value) {
    return value.type == VALUE_INTEGER || value.type == VALUE_SIZE;
}

static Value real_value(double real) {
    return (Value){.type = VALUE_REAL, .real = real};
}

Truth truth_of(Value value) {
    switch (value.type) {
    case VALUE_NONE:
        return TRUTH_NO;
    case VALUE_INTEGER:
    case VALUE_REAL:
        return value.real != 0 ? TRUTH_YES : TRUTH_NO;
    case VALUE_STRING:
        return value.text.size > 0 ? TRUTH_YES : TRUTH_NO;
    case VALUE_SEQUENCE:
        return value.count > 0 ? TRUTH_YES : TRUTH_NO;
    default:
        return value.type >= VALUE_FUNCTION && value.type != VALUE_METHOD ? TRUTH_YES : TRUTH_UNKNOWN;
    }
}

static Value operate_on_tensors(Follower *follower, const char *name, Value left, Value right) {
    Arguments operands = {0};
    arguments_add(follower, &operands, text_of(""), left);
    arguments_add(follower, &operands, text_of(""), right);
    return apply_operator(follower, text_of(name), &operands);
}

Value apply_unary(Follower *follower, Text operator, Value operand) {
    if (!text_is(operator, "not"))
        return text_is(operator, "~") ? (Value){0}
                                      : apply_binary(follower, operator, integer_value(0), operand);
    if (operand.type == VALUE_SIZE)
        return code_value(follower, VALUE_SIZE, "(!%s)", operand.text.data);
    return truth_of(operand) == TRUTH_UNKNOWN ? (Value){0} : integer_value(truth_of(operand) == TRUTH_NO);
}

/* Paths are mostly variables of libraries; only data types and the device are constants. */
static bool is_comparable(Value value) {
    return is_number(value) || value.type == VALUE_STRING || value_is_path(value, dtypes) ||
           value_is_path(value, "device");
}

static Truth scalars_are_equal(Value left, Value right) {
    if (left.type == VALUE_NONE || right.type == VALUE_NONE) {
        Value other = left.type == VALUE_NONE ? right : left;
        bool is_sure =
            other.type != VALUE_UNKNOWN && other.type != VALUE_METHOD &&
            (other.type != VALUE_PATH || is_comparable(other) || text_ends_with(other.text, ".CUDA_HOME"));
        return !is_sure ? TRUTH_UNKNOWN : other.type == VALUE_NONE ? TRUTH_YES : TRUTH_NO;
    }
    if (is_number(left) && is_number(right))
        return left.real == right.real ? TRUTH_YES : TRUTH_NO;
    if (!is_comparable(left) || !is_comparable(right) || left.type != right.type)
        return TRUTH_UNKNOWN;
    return text_equals(left.text, right.text) ? TRUTH_YES : TRUTH_NO;
}

static Truth are_equal(Value left, Value right) {
    if (left.type != VALUE_SEQUENCE || right.type != VALUE_SEQUENCE)
        return scalars_are_equal(left, right);
    Truth truth = left.count == right.count ? TRUTH_YES : TRUTH_NO;
    for (size_t i = 0; i < left.count && truth == TRUTH_YES; i++)
        truth = scalars_are_equal(left.items[i], right.items[i]);
    return truth;
}

static Truth is_member(Value item, Value sequence) {
    Truth truth = sequence.type == VALUE_SEQUENCE ? TRUTH_NO : TRUTH_UNKNOWN;
    for (size_t i = 0; sequence.type == VALUE_SEQUENCE && i < sequence.count && truth == TRUTH_NO; i++)
        truth = scalars_are_equal(item, sequence.items[i]);
    return truth;
}

static Value compare(Text operator, Value left, Value right) {
    if (word_is_any(operator, "== != is in")) {
        Truth truth = text_is(operator, "in") ? is_member(left, right) : are_equal(left, right);
        return truth == TRUTH_UNKNOWN ? (Value){0}
                                      : integer_value((truth == TRUTH_YES) != text_is(operator, "!="));
    }
    if (!is_number(left) || !is_number(right))
        return (Value){0};
    if (left.real == right.real)
        return integer_value(operator.size == 2);
    return integer_value((left.real < right.real) == (operator.data[0] == '<'));
}

/* In doubles, which hold every integer that is kept. */
static Value calculate(Text operator, Value left, Value right) {
    static const double largest_exact = 0x1p53;
    double a = left.real;
    double b = right.real;
    double result = text_is(operator, "+")    ? a + b
                    : text_is(operator, "-")  ? a - b
                    : text_is(operator, "*")  ? a * b
                    : text_is(operator, "/")  ? a / b
                    : text_is(operator, "//") ? floor(a / b)
                    : text_is(operator, "%")  ? a - b * floor(a / b)
                    : text_is(operator, "**") ? pow(a, b)
                    : text_is(operator, "<<") ? a * exp2(b)
                    : text_is(operator, ">>") ? floor(a / exp2(b))
                                              : NAN;
    if (!isfinite(result))
        return (Value){0};
    if (left.type == VALUE_REAL || right.type == VALUE_REAL || text_is(operator, "/") ||
        result != floor(result))
        return real_value(result);
    return fabs(result) < largest_exact ? integer_value((int64_t)result) : (Value){0};
}

static Value concatenate(Follower *follower, Value left, Value right) {
    if (left.type == VALUE_STRING) {
        SCOPED_BUFFER(joined);
        buffer_append(&joined, left.text);
        buffer_append(&joined, right.text);
        return string_value(follower, buffer_text(&joined));
    }
    Value joined = sequence_value(follower, left.count + right.count);
    for (size_t i = 0; i < joined.count; i++)
        joined.items[i] = i < left.count ? left.items[i] : right.items[i - left.count];
    return joined;
}

Value apply_binary(Follower *follower, Text operator, Value left, Value right) {
    bool is_on_tensors = left.type == VALUE_TENSOR || right.type == VALUE_TENSOR;
    if (is_on_tensors && !text_is(operator, "is"))
        return operate_on_tensors(follower,
                                  text_is(operator, "@")   ? "matmul"
                                  : text_is(operator, "+") ? "add"
                                                           : "arithmetic",
                                  left, right);
    bool is_on_sizes =
        is_whole(left) && is_whole(right) && (left.type == VALUE_SIZE || right.type == VALUE_SIZE);
    if (is_on_sizes && word_is_any(operator, "+ - * // % < > <= >= == !=")) {
        Text spelling = text_is(operator, "//") ? text_of("/") : operator;
        return code_value(follower, VALUE_SIZE, "(%s %.*s %s)", value_as_code(follower, left),
                          TEXT_ARGS(spelling), value_as_code(follower, right));
    }
    if (word_is_any(operator, comparisons) || text_is(operator, "in"))
        return compare(operator, left, right);
    if (is_number(left) && is_number(right))
        return calculate(operator, left, right);
    if (text_is(operator, "%") && left.type == VALUE_STRING)
        return format_with_percent(follower, left.text, right);
    if (text_is(operator, "+") && left.type == right.type &&
        (left.type == VALUE_STRING || left.type == VALUE_SEQUENCE))
        return concatenate(follower, left, right);
    let_escape(follower, left);
    let_escape(follower, right);
    return (Value){0};
}

Value apply_index(Follower *follower, Value object, Value index) {
    if (object.type == VALUE_TENSOR)
        return operate_on_tensors(follower, "indexing", object, index);
    if (object.type == VALUE_TENSORS && index.type == VALUE_INTEGER && index.integer >= 0) {
        const char *position = value_as_code(follower, index);
        return object.is_tuple
                   ? code_value(follower, VALUE_TENSOR, "::std::get<%s>(%s)", position, object.text.data)
                   : code_value(follower, VALUE_TENSOR, "%s[%s]", object.text.data, position);
    }
    int64_t position = index.integer < 0 ? index.integer + (int64_t)object.count : index.integer;
    if (object.type == VALUE_SEQUENCE && index.type == VALUE_INTEGER && position >= 0 &&
        (size_t)position < object.count)
        return object.items[position];
    let_escape(follower, object);
    return (Value){0};
}
