#include "base/json.h"

#include <math.h>

json_t *json_from_text(Text text) {
    json_t *string = json_stringn(text.data ? text.data : "", text.size);
    if (string)
        return string;
    SCOPED_BUFFER(cleaned);
    while (text.size > 0) {
        size_t size = text_character_size(text);
        buffer_append(&cleaned, size ? text_slice(text, 0, size) : text_of("\xEF\xBF\xBD"));
        text = text_slice(text, size ? size : 1, text.size);
    }
    return json_stringn(cleaned.data, cleaned.size);
}

json_t *json_from_string(const char *string) {
    return string ? json_from_text(text_of(string)) : json_null();
}

json_t *json_from_double(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *json_rounded(double value, int digits) {
    double scale = pow(10, digits);
    return json_from_double(round(value * scale) / scale);
}

const char *json_get_string(const json_t *object, const char *key, const char *fallback) {
    const char *string = json_string_value(json_object_get(object, key));
    return string ? string : fallback;
}

Text json_get_text(const json_t *object, const char *key) {
    const json_t *value = json_object_get(object, key);
    return json_is_string(value) ? (Text){json_string_value(value), json_string_length(value)} : text_of("");
}

int64_t json_get_integer(const json_t *object, const char *key, int64_t fallback) {
    const json_t *value = json_object_get(object, key);
    if (json_is_integer(value))
        return json_integer_value(value);
    double real = json_is_real(value) ? json_real_value(value) : NAN;
    return real == floor(real) && fabs(real) < 0x1p63 ? (int64_t)real : fallback;
}

double json_get_double(const json_t *object, const char *key, double fallback) {
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : fallback;
}

bool json_get_bool(const json_t *object, const char *key, bool fallback) {
    const json_t *value = json_object_get(object, key);
    return json_is_boolean(value) ? json_is_true(value) : fallback;
}

void json_describe_fault(const json_error_t *fault, Error *error) {
    error_format(error, "not JSON: %s (line %d, column %d)", fault->text, fault->line, fault->column);
}

json_t *json_parse(Text text, Error *error) {
    json_error_t fault;
    text = text_without_mark(text);
    json_t *value =
        json_loadb(text.data ? text.data : "", text.size, JSON_DECODE_ANY | JSON_ALLOW_NUL, &fault);
    if (value == NULL)
        json_describe_fault(&fault, error);
    return value;
}

static int append_piece(const char *piece, size_t size, void *buffer) {
    buffer_append(buffer, (Text){piece, size});
    return 0;
}

void json_append(Buffer *buffer, const json_t *value) {
    json_dump_callback(value, append_piece, buffer, JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
}
