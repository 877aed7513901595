#include "validator/source/entry/parameters.h"

#include "base/buffer.h"

static const char qualifiers[] =
    "const volatile register struct typename restrict __restrict __restrict__ __grid_constant__";
static const char integer_types[] =
    "int unsigned long short signed bool size_t ssize_t ptrdiff_t uint int16_t uint16_t "
    "int32_t uint32_t int64_t uint64_t";
static const char keyword_types[] = "int unsigned long short signed bool char float double void";

static const struct {
    const char *same, *vectors;
} pointees[ELEMENT_TYPE_COUNT] = {
    [ELEMENT_F32] = {"float", "float2 float4"},
    [ELEMENT_F64] = {"double", "double2"},
    [ELEMENT_F16] = {"half __half Half", "half2 __half2 uint16_t"},
    [ELEMENT_BF16] = {"__nv_bfloat16 nv_bfloat16 BFloat16", "__nv_bfloat162 nv_bfloat162 uint16_t"},
    [ELEMENT_E4M3] = {"__nv_fp8_e4m3 __nv_fp8_storage_t uint8_t char", ""},
    [ELEMENT_E5M2] = {"__nv_fp8_e5m2 __nv_fp8_storage_t uint8_t char", ""},
    [ELEMENT_I8] = {"int8_t char", "char4"},
    [ELEMENT_U8] = {"uint8_t char __nv_fp4x2_e2m1 __nv_fp4x2_storage_t", "uchar4"},
    /* Counts and indices are often given the other signedness. */
    [ELEMENT_I32] = {"int int32_t unsigned uint32_t uint", "int2 int4"},
    [ELEMENT_U32] = {"int int32_t unsigned uint32_t uint", "uint2 uint4"},
    [ELEMENT_I64] = {"long int64_t uint64_t size_t", ""},
};

PointeeFit pointee_fit(const Parameter *pointer, ElementType element) {
    if (word_is_any(pointer->type_name, pointees[element].same))
        return POINTEE_SAME;
    if (word_is_any(pointer->type_name, pointees[element].vectors))
        return POINTEE_VECTOR;
    for (size_t other = 0; other < COUNT_OF(pointees); other++)
        if (word_is_any(pointer->type_name, pointees[other].same) ||
            word_is_any(pointer->type_name, pointees[other].vectors))
            return POINTEE_DIFFERS;
    return POINTEE_UNKNOWN;
}

static ParameterKind kind_of(const Code *code, Span span, const Parameter *parameter, int stars) {
    if (code_has(code, span, "optional"))
        return PARAMETER_OPTIONAL;
    if (stars > 1 || code_has(code, span, "< ( ..."))
        return PARAMETER_OTHER;
    if (stars == 1)
        return PARAMETER_POINTER;
    if (text_is(parameter->type_name, "Tensor"))
        return PARAMETER_TENSOR;
    if (word_is_any(parameter->type_name, "cudaStream_t CUstream"))
        return PARAMETER_STREAM;
    if (word_is_any(parameter->type_name, "float double"))
        return PARAMETER_REAL;
    if (word_is_any(parameter->type_name, "dim3 string IntArrayRef"))
        return PARAMETER_OTHER;
    return word_is_any(parameter->type_name, integer_types) ? PARAMETER_INTEGER : PARAMETER_NUMBER;
}

/* The last word is the name, unless it is the only one or is part of the type. */
static size_t name_index(const Code *code, Span span) {
    size_t name = span.end;
    size_t words = 0;
    for (size_t i = span.first; i < span.end; i = code_after(code, i)) {
        if (code->tokens[i].kind == TOKEN_IDENTIFIER && !token_is_any(&code->tokens[i], qualifiers)) {
            name = i;
            words++;
        }
    }
    bool is_type = words < 2 || token_is_any(&code->tokens[name], keyword_types) ||
                   token_is(&code->tokens[name - 1], "::");
    return is_type ? span.end : name;
}

static Parameter read_parameter(Arena *arena, const Code *code, Span span) {
    size_t equals = code_find_outside_brackets(code, span, "=");
    Parameter parameter = {.has_default = equals < span.end, .name = text_of(""), .type_name = text_of("")};
    span.end = equals;
    size_t name = name_index(code, span);
    SCOPED_BUFFER(type);
    int stars = 0;
    for (size_t i = span.first; i < span.end; i = code_after(code, i)) {
        const Token *token = &code->tokens[i];
        parameter.is_const |= stars == 0 && token_is(token, "const");
        parameter.is_reference |= token_is(token, "&");
        stars += token_is_any(token, "* [");
        if (i == name)
            parameter.name = token->text;
        /* A word after the star is a qualifier under another name. */
        if (i >= name || stars > 0 || token_is_any(token, qualifiers) || token_is_any(token, "& &&"))
            continue;
        buffer_format(&type, "%s%.*s", type.size > 0 ? " " : "", TEXT_ARGS(token->text));
        if (token->kind == TOKEN_IDENTIFIER && !text_is(parameter.type_name, "long"))
            parameter.type_name = token->text;
    }
    parameter.type = arena_string(arena, buffer_text(&type));
    parameter.kind = kind_of(code, span, &parameter, stars);
    return parameter;
}

/* Like code_next_item, for a list in which < and > are brackets. */
static bool next_declaration(const Code *code, Span *rest, Span *item) {
    if (rest->first >= rest->end)
        return false;
    size_t end = rest->first;
    while (end < rest->end && !token_is(&code->tokens[end], ","))
        end = token_is(&code->tokens[end], "<") ? outline_after_angles(code, end, rest->end)
                                                : code_after(code, end);
    *item = (Span){rest->first, end < rest->end ? end : rest->end};
    rest->first = end + 1;
    return true;
}

Parameters parameters_of(Arena *arena, const Code *code, const Item *function) {
    Parameters parameters = {0};
    Span span;
    for (Span rest = function->parameters; next_declaration(code, &rest, &span);) {
        if (span.end == span.first + 1 && token_is(&code->tokens[span.first], "void"))
            continue;
        parameters.has_too_many = parameters.count == MOST_PARAMETERS;
        if (parameters.has_too_many)
            break;
        Parameter parameter = read_parameter(arena, code, span);
        parameters.items[parameters.count++] = parameter;
        parameters.has_tensors |= parameter.kind == PARAMETER_TENSOR;
        if (!parameter.has_default)
            parameters.required = parameters.count;
    }
    return parameters;
}

static bool is_named_in(const Code *code, Span span, Text name) {
    for (size_t i = span.first; i < span.end; i++)
        if (text_equals(code->tokens[i].text, name))
            return true;
    return false;
}

bool template_is_deduced(const Code *code, const Item *function) {
    Span span;
    size_t count = 0;
    for (Span rest = function->template_parameters; next_declaration(code, &rest, &span); count++) {
        bool is_type = token_is_any(&code->tokens[span.first], "typename class");
        bool is_given = code_has(code, span, "=") ||
                        (is_type && is_named_in(code, function->parameters, code->tokens[span.end - 1].text));
        if (!is_given || count == MOST_PARAMETERS)
            return false;
    }
    return true;
}
