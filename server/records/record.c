#include "server/records/record.h"

#include "base/json.h"

bool entry_refuse(Entry *entry, const Error *problem) {
    for (size_t i = 0; i < entry->record_count; i++)
        json_decref(entry->records[i].fields);
    entry->record_count = 0;
    entry->problem = *problem;
    return false;
}

void entry_free(Entry *entry) {
    entry_refuse(entry, &(Error){0});
    arena_free(&entry->arena);
    *entry = (Entry){0};
}

bool record_has_ptx(const json_t *fields) {
    Text input = json_get_text(fields, "input");
    return text_find(input, 0, ".entry") < input.size;
}

bool record_has_problem(const json_t *fields) {
    return json_object_get(fields, "task") || json_object_get(fields, "reference") || record_has_ptx(fields);
}

const char *record_name(Arena *arena, const json_t *value) {
    if (json_is_integer(value))
        return arena_format(arena, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    if (json_is_real(value))
        return arena_format(arena, "%.15g", json_real_value(value));
    return json_string_value(value);
}
