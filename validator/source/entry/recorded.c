/* A bare kernel under the record's `launch`, whose expressions become C++ over the entry's arguments. */
#include <inttypes.h>

#include "base/json.h"
#include "validator/source/entry/entry.h"
#include "validator/source/entry/writer.h"

static bool is_valid(const Task *task, const char *expression, Error *error) {
    int64_t value;
    return task_evaluate(task, expression, &task->benchmark_sizes, &value, error);
}

static bool write_word(const EntryRequest *request, Buffer *written, const Token *word, Error *error) {
    if (token_is(word + 1, "(")) {
        buffer_append_string(written, token_is(word, "min")   ? "KASSAY_MIN"
                                      : token_is(word, "max") ? "KASSAY_MAX"
                                                              : "KASSAY_CEIL_DIV");
        return true;
    }
    const char *size = spell_task_size(request->arena, request->task, word->text);
    if (size == NULL)
        return error_set(error, "no argument of the task carries the size %.*s", TEXT_ARGS(word->text));
    buffer_format(written, "(long long)%s", size);
    return true;
}

static bool write_value(const EntryRequest *request, Buffer *written, const json_t *value, Error *error) {
    if (json_is_number(value) && json_number_value(value) >= 0 && json_number_value(value) <= UINT32_MAX) {
        buffer_format(written, "%" PRIu32 "u", (uint32_t)json_number_value(value));
        return true;
    }
    if (!json_is_string(value))
        return error_set(error, "it must be a count or an expression");
    if (!is_valid(request->task, json_string_value(value), error))
        return false;
    Tokens tokens = lex(request->arena, text_of(json_string_value(value)));
    buffer_append_string(written, "(unsigned)(");
    for (size_t i = 0; i < tokens.count; i++) {
        const Token *token = &tokens.items[i];
        if (token->kind != TOKEN_IDENTIFIER)
            buffer_format(written, token->kind == TOKEN_NUMBER ? "%.*sLL" : " %.*s ", TEXT_ARGS(token->text));
        else if (!write_word(request, written, token, error))
            return false;
    }
    buffer_append_string(written, ")");
    return true;
}

/* One value, or an array of up to three. */
static bool write_extents(const EntryRequest *request, Buffer *written, const char *key, Error *error) {
    const json_t *extents = json_object_get(request->launch, key);
    size_t count = json_is_array(extents) ? json_array_size(extents) : 1;
    if (count < 1 || count > 3)
        return error_set(error, "%s: it must have one to three values", key);
    buffer_append_string(written, "dim3(");
    for (size_t axis = 0; axis < count; axis++) {
        if (!write_value(request, written, json_is_array(extents) ? json_array_get(extents, axis) : extents,
                         error))
            return error_prefix(error, "%s", key);
        buffer_append_string(written, axis + 1 < count ? ", " : "), ");
    }
    return true;
}

static bool write_configuration(const EntryRequest *request, Buffer *written, Error *error) {
    const json_t *shared_bytes = json_object_get(request->launch, "shared_bytes");
    if (!write_extents(request, written, "grid", error) || !write_extents(request, written, "block", error))
        return false;
    if (shared_bytes == NULL || json_is_null(shared_bytes))
        buffer_append_string(written, "0");
    else if (!write_value(request, written, shared_bytes, error))
        return error_prefix(error, "shared_bytes");
    return true;
}

Entry launch_as_recorded(const EntryRequest *request, const Fit *kernel, Findings *findings) {
    Arena *arena = request->arena;
    SCOPED_BUFFER(configuration);
    Error error;
    if (!write_configuration(request, &configuration, &error)) {
        findings_unsupported(findings, GAP_NO_TASK, 0, NULL, "the record's launch cannot be used: %s",
                             error.message);
        return (Entry){0};
    }
    return (Entry){
        .kind = "bare_kernel",
        .name = arena_string(arena, kernel->function->name),
        .statements = text_of(arena_format(
            arena, "%s%s<<<%s>>>(%s);", spell_clearing(arena, &request->outline->code, request->task, kernel),
            spell_function(arena, kernel->function), configuration.data,
            spell_arguments(arena, request->task, kernel))),
        .is_guess = kernel->is_guess,
    };
}
