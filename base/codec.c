#include "base/codec.h"

#include <limits.h>
#include <math.h>
#include <string.h>

#include "base/json.h"

static json_t *write_integer(const Field *field, json_int_t value) {
    return field->may_be_null && value == 0 ? json_null() : json_integer(value);
}

static json_t *write_named_numbers(const NamedNumbers *numbers) {
    json_t *object = json_object();
    for (size_t i = 0; i < numbers->count; i++)
        json_object_set_new(object, numbers->items[i].name, json_integer(numbers->items[i].value));
    return object;
}

static json_t *write_item(const Field *field, const void *from) {
    switch (field->kind) {
    case FIELD_BOOL:
        return json_boolean(*(const bool *)from);
    case FIELD_INT:
        return write_integer(field, *(const int *)from);
    case FIELD_UINT32:
        return write_integer(field, *(const uint32_t *)from);
    case FIELD_INT64:
    case FIELD_UINT64:
        return write_integer(field, *(const int64_t *)from);
    case FIELD_DOUBLE:
        return field->digits ? json_rounded(*(const double *)from, field->digits)
                             : json_from_double(*(const double *)from);
    case FIELD_STRING:
        return json_from_string(*(const char *const *)from);
    case FIELD_NAMED_NUMBERS:
        return write_named_numbers(from);
    case FIELD_ENUM:
        return json_string(field->names[*(const int *)from]);
    case FIELD_STRUCT:
        return codec_write(field->fields, from);
    case FIELD_POINTER:
        return *(void *const *)from ? codec_write(field->fields, *(void *const *)from) : json_null();
    default:
        return *(json_t *const *)from ? json_incref(*(json_t *const *)from) : json_null();
    }
}

static json_t *write_field(const Field *field, const char *from) {
    const char *items = from + field->offset;
    size_t count = field->length;
    if (field->is_list) {
        items = *(const char *const *)items;
        count = *(const size_t *)(from + field->count_offset);
    } else if (count == 0) {
        return write_item(field, items);
    }
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(array, write_item(field, items + i * field->size));
    return array;
}

json_t *codec_write(const Field *fields, const void *from) {
    json_t *object = json_object();
    for (const Field *field = fields; field->name; field++)
        json_object_set_new(object, field->name, write_field(field, from));
    return object;
}

static bool is_integer_within(const json_t *value, json_int_t least, json_int_t most) {
    return json_is_integer(value) && json_integer_value(value) >= least && json_integer_value(value) <= most;
}

static bool read_named_numbers(Arena *arena, const json_t *object, NamedNumbers *numbers) {
    const char *name;
    const json_t *value;
    json_object_foreach((json_t *)object, name, value) {
        if (!json_is_integer(value))
            return false;
        *ARENA_PUSH(arena, numbers->items, numbers->count) =
            (NamedNumber){arena_string(arena, text_of(name)), json_integer_value(value)};
    }
    return json_is_object(object);
}

static bool read_enum(const Field *field, const json_t *value, int *to) {
    for (*to = 0; json_is_string(value) && field->names[*to]; ++*to)
        if (strcmp(field->names[*to], json_string_value(value)) == 0)
            return true;
    return false;
}

static bool read_plain(Arena *arena, const Field *field, const json_t *value, void *to) {
    switch (field->kind) {
    case FIELD_BOOL:
        *(bool *)to = json_is_true(value);
        return json_is_boolean(value);
    case FIELD_INT:
        *(int *)to = (int)json_integer_value(value);
        return is_integer_within(value, INT_MIN, INT_MAX);
    case FIELD_UINT32:
        *(uint32_t *)to = (uint32_t)json_integer_value(value);
        return is_integer_within(value, 0, UINT32_MAX);
    case FIELD_INT64:
    case FIELD_UINT64:
        *(int64_t *)to = json_integer_value(value);
        return is_integer_within(value, field->kind == FIELD_INT64 ? INT64_MIN : 0, INT64_MAX);
    case FIELD_DOUBLE:
        *(double *)to = json_number_value(value);
        return json_is_number(value);
    case FIELD_STRING:
        *(const char **)to = arena_string(arena, text_of(json_string_value(value)));
        return json_is_string(value);
    case FIELD_NAMED_NUMBERS:
        return read_named_numbers(arena, value, to);
    case FIELD_ENUM:
        return read_enum(field, value, to);
    default:
        *(const json_t **)to = value;
        return true;
    }
}

/* What it reads into is zeroed. */
static bool read_item(Arena *arena, const Field *field, const json_t *value, void *to, Error *error) {
    if (json_is_null(value) && field->may_be_null) {
        if (field->kind == FIELD_DOUBLE)
            *(double *)to = NAN;
        return true;
    }
    if (field->kind == FIELD_POINTER)
        to = *(void **)to = arena_new(arena, 1, field->size);
    if (field->kind == FIELD_POINTER || field->kind == FIELD_STRUCT)
        return codec_read(arena, field->fields, value, to, error);
    return read_plain(arena, field, value, to) || error_set(error, "wrong type or range");
}

static bool read_field(Arena *arena, const Field *field, const json_t *value, char *to, Error *error) {
    char *items = to + field->offset;
    if (value == NULL)
        return error_set(error, "missing");
    if (!field->is_list && field->length == 0)
        return read_item(arena, field, value, items, error);
    size_t count = json_array_size(value);
    if (!json_is_array(value) || (!field->is_list && count != field->length))
        return error_set(error, "not an array of the right length");
    if (field->is_list) {
        items = *(char **)items = arena_new(arena, count + 1, field->size);
        *(size_t *)(to + field->count_offset) = count;
    }
    for (size_t i = 0; i < count; i++)
        if (!read_item(arena, field, json_array_get(value, i), items + i * field->size, error))
            return false;
    return true;
}

bool codec_read(Arena *arena, const Field *fields, const json_t *object, void *to, Error *error) {
    if (!json_is_object(object))
        return error_set(error, "not an object");
    size_t count = 0;
    for (const Field *field = fields; field->name; field++, count++)
        if (!read_field(arena, field, json_object_get(object, field->name), to, error))
            return error_prefix(error, "`%s`", field->name);
    return json_object_size(object) == count || error_set(error, "an unknown member");
}
