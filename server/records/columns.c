#include "server/records/columns.h"

#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "server/records/record.h"

enum {
    LONGEST_COUNT = 24
};

json_t *column_count(json_t *value) {
    const char *text = json_string_value(value);
    char *end = NULL;
    double count = text ? strtod(text, &end) : json_is_real(value) ? json_real_value(value) : NAN;
    bool is_number = text == NULL || (end != text && text_trim(text_of(end)).size == 0);
    return is_number && count == floor(count) && fabs(count) < 1e15 ? json_integer((json_int_t)count)
                                                                    : json_incref(value);
}

bool column_has_no_groups(const json_t *value, Error *error) {
    const char *text = json_string_value(value);
    return text == NULL || strlen(text) > LONGEST_COUNT ||
           fnmatch("+([0-9])+([,.' ][0-9][0-9][0-9])", text, FNM_EXTMATCH) != 0 ||
           error_set(error, "\"%.40s\" is ambiguous; write it in digits alone", text);
}

/* pyarrow gives a map as [[KEY, VALUE]], and polars as [{"key": KEY, "value": VALUE}]. NULL for another list.
 */
static json_t *object_of_pairs(const json_t *pairs) {
    json_auto_t *object = json_object();
    for (size_t i = 0; i < json_array_size(pairs); i++) {
        json_t *pair = json_array_get(pairs, i), *value;
        const char *key;
        if (json_unpack(pair, "[so!]", &key, &value) != 0 &&
            json_unpack(pair, "{ss so!}", "key", &key, "value", &value) != 0)
            return NULL;
        json_object_set(object, key, value);
    }
    return json_incref(object);
}

static json_t *without_padding(json_t *value, bool holds_counts) {
    if (!json_is_object(value) && !json_is_array(value))
        return holds_counts ? column_count(value) : json_incref(value);
    json_t *copy = json_is_object(value) ? json_object() : json_array(), *member;
    const char *key;
    size_t index;
    json_array_foreach(value, index, member)
        json_array_append_new(copy, without_padding(member, holds_counts));
    json_object_foreach(value, key, member) {
        if (!json_is_null(member))
            json_object_set_new(copy, key, without_padding(member, holds_counts));
    }
    return copy;
}

json_t *column_structure(json_t *value, bool holds_counts) {
    json_auto_t *mapped = json_is_array(value) ? object_of_pairs(value) : NULL;
    json_auto_t *structure = without_padding(mapped ? mapped : value, holds_counts);
    return json_is_object(structure) && json_object_size(structure) == 0 ? json_null()
                                                                         : json_incref(structure);
}

/* The reply of a model's API is also an object in `response`, so its members are no rows. */
static bool is_by_columns(json_t *table) {
    static const char *const members_of_replies[] = {"body", "choices", "content", "error", "message"};
    json_t *first = json_object_iter_value(json_object_iter(table)), *column, *cell;
    const char *name, *row;
    for (size_t i = 0; i < COUNT_OF(members_of_replies); i++)
        if (json_object_get(first, members_of_replies[i]))
            return false;
    json_object_foreach(table, name, column) {
        if (json_object_size(column) != json_object_size(first))
            return false;
        json_object_foreach(column, row, cell) {
            if (json_object_get(first, row) == NULL)
                return false;
        }
    }
    return json_object_size(first) > 0;
}

json_t *columns_to_rows(json_t *table) {
    if (!is_by_columns(table))
        return NULL;
    json_t *rows = json_array(), *column, *cell;
    const char *name, *label;
    json_object_foreach(json_object_iter_value(json_object_iter(table)), label, cell) {
        json_t *row = json_object();
        json_object_foreach(table, name, column) json_object_set(row, name, json_object_get(column, label));
        json_array_append_new(rows, row);
    }
    return rows;
}
