#include "validator/source/python/follower.h"

#include <inttypes.h>
#include <math.h>

enum {
    MOST_BYTES = 16 << 20, /* Of all strings and sequences. */
    LONGEST_CODE = 1000,
    LONGEST_SIZE_LIST = 16
};

static bool spend(Follower *follower, size_t bytes) {
    follower->bytes += bytes;
    if (follower->bytes > MOST_BYTES) {
        follower->may_miss_calls = true;
        lose_track(follower, "makes too much data");
    }
    return follower->bytes <= MOST_BYTES;
}

Value integer_value(int64_t integer) {
    return (Value){.type = VALUE_INTEGER, .integer = integer, .real = (double)integer};
}

Value path_value(const char *path) {
    return (Value){.type = VALUE_PATH, .text = text_of(path)};
}

Value string_value(Follower *follower, Text text) {
    if (!spend(follower, text.size))
        return (Value){0};
    Value value = {.type = VALUE_STRING, .text = arena_text(follower->arena, text)};
    if (text.size > follower->kernel_text.size && text_find(text, 0, "__global__") < text.size)
        follower->kernel_text = value.text;
    return value;
}

Value code_value(Follower *follower, ValueType type, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    Text code = text_of(arena_vformat(follower->arena, format, arguments));
    va_end(arguments);
    return spend(follower, code.size) && code.size <= LONGEST_CODE ? (Value){.type = type, .text = code}
                                                                   : (Value){0};
}

Value sequence_value(Follower *follower, size_t count) {
    if (!spend(follower, count * sizeof(Value)))
        return (Value){0};
    return (Value){
        .type = VALUE_SEQUENCE, .items = ARENA_ARRAY(follower->arena, Value, count), .count = count};
}

bool value_is_path(Value value, const char *paths) {
    return value.type == VALUE_PATH && word_is_any(value.text, paths);
}

/* A sequence inside a sequence might hold one. */
bool value_has_tensor(Value value) {
    for (size_t i = 0; value.type == VALUE_SEQUENCE && i < value.count; i++)
        if (value.items[i].type == VALUE_TENSOR || value.items[i].type == VALUE_TENSORS ||
            value.items[i].type == VALUE_SEQUENCE)
            return true;
    return value.type == VALUE_TENSOR || value.type == VALUE_TENSORS;
}

static const char *sizes_as_code(Follower *follower, Value sizes) {
    SCOPED_BUFFER(list);
    for (size_t i = 0; i < sizes.count; i++) {
        if (i == LONGEST_SIZE_LIST ||
            (sizes.items[i].type != VALUE_INTEGER && sizes.items[i].type != VALUE_SIZE))
            return NULL;
        buffer_format(&list, "%s%s", i > 0 ? ", " : "", value_as_code(follower, sizes.items[i]));
    }
    return arena_format(follower->arena, "{%.*s}", TEXT_ARGS(buffer_text(&list)));
}

const char *value_as_code(Follower *follower, Value value) {
    switch (value.type) {
    case VALUE_INTEGER:
        return arena_format(follower->arena, "%" PRId64, value.integer);
    case VALUE_REAL:
        return isfinite(value.real) ? arena_format(follower->arena, "%.17e", value.real) : NULL;
    case VALUE_SEQUENCE:
        return sizes_as_code(follower, value);
    case VALUE_SIZE:
    case VALUE_TENSOR:
    case VALUE_TENSORS:
        return value.text.size > 0 ? value.text.data : NULL;
    default:
        return NULL;
    }
}

Scope *scope_new(Follower *follower, Scope *outer) {
    Scope *scope = ARENA_NEW(follower->arena, Scope);
    *scope = (Scope){.outer = outer, .names.arena = follower->arena, .shared.arena = follower->arena};
    return scope;
}

/* A chain of classes can be as long as the file, so the search has a limit. */
const Value *scope_find(const Scope *scope, Text name) {
    enum {
        LONGEST_CHAIN = 100
    };
    for (int i = 0; scope && i < LONGEST_CHAIN; scope = scope->outer, i++) {
        const size_t *index = names_find(&scope->names, name);
        if (index)
            return &scope->values[*index];
    }
    return NULL;
}

void scope_set(Scope *scope, Text name, Value value) {
    size_t count = scope->names.count;
    size_t *index = names_add(&scope->names, name);
    if (scope->names.count > count) {
        *index = count;
        scope->values = arena_grow(scope->names.arena, scope->values, count, sizeof(Value));
    }
    scope->values[*index] = value;
}

void arguments_add(Follower *follower, Arguments *arguments, Text keyword, Value value) {
    if (!spend(follower, sizeof value))
        return;
    arguments->keywords = arena_grow(follower->arena, arguments->keywords, arguments->count, sizeof(Text));
    arguments->keywords[arguments->count] = keyword;
    arguments->positional_count += keyword.size == 0 && arguments->positional_count == arguments->count;
    *ARENA_PUSH(follower->arena, arguments->items, arguments->count) = value;
}

const Value *arguments_find(const Arguments *arguments, size_t position, const char *keyword) {
    for (size_t i = arguments->positional_count; i < arguments->count; i++)
        if (text_is(arguments->keywords[i], keyword))
            return &arguments->items[i];
    return position < arguments->positional_count ? &arguments->items[position] : NULL;
}

Value lose_track(Follower *follower, const char *reason) {
    if (follower->lost == NULL)
        follower->lost = arena_format(follower->arena, "line %d of the Python %s", follower->line, reason);
    return (Value){0};
}

void let_escape(Follower *follower, Value value) {
    bool is_callable = value.type >= VALUE_FUNCTION;
    for (size_t i = 0; value.type == VALUE_SEQUENCE && i < value.count; i++)
        is_callable |= value.items[i].type >= VALUE_FUNCTION || value.items[i].type == VALUE_SEQUENCE;
    follower->may_miss_calls |= is_callable;
    if (value_has_tensor(value) && follower->forward_calls > 0)
        lose_track(follower, "uses a tensor in a way that kassay does not follow");
}
