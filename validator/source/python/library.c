/* Calls of built-in and imported functions. The machine is taken to have a CUDA card. */
#include "validator/source/python/follower.h"

#include <math.h>

#include "validator/source/extract/blocks.h"

static const char creators[] =
    "torch.empty torch.zeros torch.ones torch.rand torch.randn torch.empty_like torch.zeros_like";
static const char harmless[] =
    "print warnings.warn context.save_for_backward torch.cuda.synchronize torch.no_grad torch.inference_mode "
    "torch.cuda.device torch.cuda.current_stream";
static const char untraceable[] = "exec eval setattr globals __import__ os.system os.popen sys.exit";

static Text last_part(Text path) {
    size_t start = path.size;
    while (start > 0 && path.data[start - 1] != '.')
        start--;
    return text_slice(path, start, path.size);
}

/* Inside `forward`, any other unknown call could change streams, precision or the clock. */
Value call_unknown(Follower *follower, Text name, const Arguments *arguments) {
    bool takes_tensor = false;
    for (size_t i = 0; i < arguments->count; i++) {
        takes_tensor |= value_has_tensor(arguments->items[i]);
        if (arguments->items[i].type == VALUE_FUNCTION || value_is_path(arguments->items[i], "lambda"))
            lose_track(follower, "hands a function to code that kassay does not follow");
        if (!value_has_tensor(arguments->items[i]))
            let_escape(follower, arguments->items[i]);
    }
    if (takes_tensor)
        return apply_operator(follower, name, arguments);
    if (follower->forward_calls > 1)
        lose_track(follower, arena_format(follower->arena, "calls %.*s", TEXT_ARGS(text_cut(name, 100))));
    return (Value){0};
}

/* An instance whose own members are hidden, so that methods are found in the base class. */
static Value super_of(Follower *follower, const Scope *scope) {
    if (scope == NULL || scope->self == NULL || scope->self->type != VALUE_INSTANCE)
        return (Value){0};
    Scope *base = scope->self->scope->outer->outer;
    return base ? (Value){.type = VALUE_INSTANCE, .scope = scope_new(follower, base), .self = scope->self}
                : path_value("torch.nn.Module");
}

static Value has_attribute(Follower *follower, Value object, Value name) {
    if (name.type != VALUE_STRING)
        return (Value){0};
    if (object.type == VALUE_INSTANCE || object.type == VALUE_CLASS) {
        const Value *member = scope_find(object.scope, name.text);
        return member && member->type == VALUE_UNKNOWN ? *member : integer_value(member != NULL);
    }
    for (size_t i = 0; object.type == VALUE_EXTENSION && i < object.extension->exports.count; i++)
        if (text_equals(object.extension->exports.items[i].name, name.text))
            return integer_value(true);
    let_escape(follower, object);
    return (Value){0};
}

static Value call_with_one(Follower *follower, Text path, Value value) {
    bool is_number = value.type == VALUE_INTEGER || value.type == VALUE_REAL;
    if (text_is(path, "len") && value.type == VALUE_SEQUENCE)
        return integer_value((int64_t)value.count);
    if ((word_is_any(path, "tuple list torch.Size") && value.type == VALUE_SEQUENCE) ||
        (text_is(path, "int") && value.type == VALUE_SIZE))
        return value;
    if (text_is(path, "int") && is_number && fabs(value.real) < 0x1p53)
        return integer_value((int64_t)value.real);
    if (word_is_any(path, "float math.sqrt") && is_number)
        return (Value){.type = VALUE_REAL, .real = text_is(path, "float") ? value.real : sqrt(value.real)};
    if (text_is(path, "str"))
        return string_of_value(follower, value);
    if (word_is_any(path, "textwrap.dedent inspect.cleandoc") && value.type == VALUE_STRING)
        return string_value(follower, dedent(follower->arena, value.text));
    if (text_is(path, "torch.device") && value.type == VALUE_STRING && text_starts_with(value.text, "cuda"))
        return path_value("device");
    return (Value){0};
}

static Value call_with_two(Follower *follower, Text path, Value left, Value right) {
    if (word_is_any(path, "min max") && left.type == VALUE_INTEGER && right.type == VALUE_INTEGER)
        return (left.integer < right.integer) == text_is(path, "min") ? left : right;
    if (text_is(path, "hasattr"))
        return has_attribute(follower, left, right);
    if (text_is(path, "getattr") && right.type == VALUE_STRING)
        return attribute_of(follower, left, right.text);
    if (text_is(path, "isinstance") && left.type == VALUE_TENSOR && value_is_path(right, "torch.Tensor"))
        return integer_value(true);
    if (text_is(path, "isinstance") && left.type == VALUE_INTEGER && value_is_path(right, "int tuple list"))
        return integer_value(value_is_path(right, "int"));
    return (Value){0};
}

Value call_library(Follower *follower, Scope *scope, Text path, const Arguments *arguments) {
    Text name = last_part(path);
    if (word_is_any(path, "torch.utils.cpp_extension.load_inline torch.utils.cpp_extension.load"))
        return load_extension(follower, arguments, text_is(name, "load_inline"));
    if (word_is_any(path, creators))
        return create_tensor(follower, name, arguments);
    if (word_is_any(path, harmless) || text_is(path, "torch.nn.Module.__init__"))
        return (Value){0};
    if (text_is(path, "torch.cuda.is_available"))
        return integer_value(true);
    if (text_is(path, "super"))
        return super_of(follower, scope);
    if (word_is_any(path, untraceable) || text_starts_with(path, "subprocess.") ||
        text_starts_with(path, "torch.ops.")) {
        follower->may_miss_calls = true;
        return lose_track(follower, arena_format(follower->arena, "calls %.*s", TEXT_ARGS(path)));
    }
    Value value = {0};
    if (arguments->count == 1)
        value = call_with_one(follower, path, arguments->items[0]);
    else if (arguments->count == 2)
        value = call_with_two(follower, path, arguments->items[0], arguments->items[1]);
    return value.type != VALUE_UNKNOWN ? value : call_unknown(follower, name, arguments);
}
