#include "validator/compile/defines.h"

#include <ctype.h>
#include <string.h>

#include "base/json.h"

enum {
    MOST_DEFINE_BYTES = 64
};

static bool is_made_of(Text text, const char *punctuation) {
    for (size_t i = 0; i < text.size; i++)
        if (text.data[i] == '\0' ||
            (!isalnum((unsigned char)text.data[i]) && !strchr(punctuation, text.data[i])))
            return false;
    return text.size > 0 && text.size <= MOST_DEFINE_BYTES;
}

/* The rules of the API stage never see a value, so it may not hold a call, a path or a comment. */
bool define_admit(const char *name, const json_t *value, Error *error) {
    if (!is_made_of(text_of(name), "_") || isdigit((unsigned char)*name) ||
        text_starts_with(text_of(name), "__"))
        return error_set(error,
                         "a macro's name must be an identifier of at most %d bytes, without a leading __",
                         MOST_DEFINE_BYTES);
    Text words = {json_string_value(value), json_string_length(value)};
    return json_is_number(value) || json_is_boolean(value) || is_made_of(words, "_ .+-:") ||
           error_set(error, "a value of %s must be a number, a boolean, or plain words such as \"float4\"",
                     name);
}

bool defines_admit(const json_t *defines, Error *error) {
    if (!json_is_object(defines) || json_object_size(defines) > MOST_DEFINES)
        return error_set(error, "`defines` must be an object of at most %d macros, such as {\"TILE\": 32}",
                         MOST_DEFINES);
    const char *name;
    json_t *value;
    json_object_foreach((json_t *)defines, name, value) {
        if (!define_admit(name, value, error))
            return error_prefix(error, "`defines`");
    }
    return true;
}

const char *define_text(Arena *arena, const json_t *value) {
    if (json_is_string(value))
        return json_string_value(value);
    SCOPED_BUFFER(text);
    json_append(&text, value);
    return arena_string(arena, buffer_text(&text));
}

void defines_apply(Arena *arena, const json_t *defines, Unit *unit) {
    const char **options = NULL;
    size_t count = 0;
    for (size_t i = 0; i < unit->option_count; i++)
        *ARENA_PUSH(arena, options, count) = unit->options[i];
    const char *name;
    json_t *value;
    json_object_foreach((json_t *)defines, name, value) {
        *ARENA_PUSH(arena, options, count) = arena_format(arena, "-D%s=%s", name, define_text(arena, value));
    }
    unit->options = options;
    unit->option_count = count;
}
