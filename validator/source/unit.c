#include "validator/source/unit.h"

#include "base/json.h"

json_t *unit_to_json(const Unit *unit) {
    json_t *options = json_array();
    for (size_t i = 0; i < unit->option_count; i++)
        json_array_append_new(options, json_from_string(unit->options[i]));
    return json_pack("{s:o, s:o, s:b, s:b, s:o}", "source", json_from_text(unit->source), "entry",
                     json_from_text(unit->entry), "is_extension", unit->is_extension, "is_inline",
                     unit->is_inline, "options", options);
}

Unit unit_from_json(Arena *arena, const json_t *object) {
    Unit unit = {
        .source = json_get_text(object, "source"),
        .entry = json_get_text(object, "entry"),
        .is_extension = json_get_bool(object, "is_extension", false),
        .is_inline = json_get_bool(object, "is_inline", false),
    };
    const json_t *options = json_object_get(object, "options");
    for (size_t i = 0; i < json_array_size(options); i++) {
        const char *option = json_string_value(json_array_get(options, i));
        if (option)
            *ARENA_PUSH(arena, unit.options, unit.option_count) = option;
    }
    return unit;
}
