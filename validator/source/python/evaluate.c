/* Expressions, calls among them. */
#include "validator/source/python/follower.h"

#include <math.h>
#include <stdlib.h>

enum {
    MOST_STEPS = 100000,
    DEEPEST_EVALUATION = 200,
    LONGEST_NUMBER = 63
};

static const char builtins[] =
    "super len int float str bool min max abs isinstance hasattr getattr print tuple list "
    "object exec eval setattr globals open __import__";

static const char usual_imports[] = "torch nn F os sys math time load_inline";

static const struct {
    const char *alias, *path;
} path_aliases[] = {
    {"torch.float", "torch.float32"}, {"torch.half", "torch.float16"}, {"torch.double", "torch.float64"},
    {"torch.int", "torch.int32"},     {"torch.long", "torch.int64"},
};

bool follower_enter(Follower *follower, const Node *node) {
    if (follower->flow != FLOW_ON)
        return false;
    follower->line = node->line;
    follower->steps += node->text.size / 256;
    if (++follower->steps > MOST_STEPS || follower->depth >= DEEPEST_EVALUATION) {
        follower->may_miss_calls = true;
        lose_track(follower, "is too long or too deep to follow");
        return false;
    }
    follower->depth++;
    return true;
}

static Value evaluate_number(Text literal) {
    char digits[LONGEST_NUMBER + 1] = "";
    size_t size = 0;
    bool is_real = false;
    for (size_t i = 0; i < literal.size && size < LONGEST_NUMBER; i++) {
        if (literal.data[i] != '_')
            digits[size++] = literal.data[i];
        is_real |= literal.data[i] == '.' ||
                   ((literal.data[i] == 'e' || literal.data[i] == 'E') && !text_starts_with(literal, "0x"));
    }
    char *end;
    double real = strtod(digits, &end);
    if (*end != '\0' || size == LONGEST_NUMBER || (!is_real && real > 0x1p53))
        return (Value){0};
    return is_real ? (Value){.type = VALUE_REAL, .real = real} : integer_value((int64_t)real);
}

static Value evaluate_name(Follower *follower, const Scope *scope, Text name) {
    const Value *value = scope_find(scope, name);
    if (value)
        return *value;
    if (word_is_any(name, "True False"))
        return integer_value(text_is(name, "True"));
    if (text_is(name, "None"))
        return (Value){.type = VALUE_NONE};
    if (text_is(name, "__name__"))
        return string_value(follower, text_of("model"));
    if (word_is_any(name, usual_imports))
        return lose_track(follower,
                          arena_format(follower->arena, "uses %.*s without importing it", TEXT_ARGS(name)));
    return word_is_any(name, builtins) ? (Value){.type = VALUE_PATH, .text = name} : (Value){0};
}

static const Value *keep(Follower *follower, Value value) {
    Value *kept = ARENA_NEW(follower->arena, Value);
    *kept = value;
    return kept;
}

static bool has_decorator(const Node *function, const char *name) {
    for (const Node *decorator = function->first->first; decorator; decorator = decorator->next)
        if (text_is(decorator->text, name))
            return true;
    return false;
}

static Value member_of(Follower *follower, Value object, Text name) {
    const Value *found = scope_find(object.scope, name);
    if (found == NULL && object.type == VALUE_CLASS && text_is(name, "apply"))
        return (Value){.type = VALUE_METHOD, .text = name, .self = keep(follower, object)};
    if (found == NULL)
        return (Value){0};
    Value member = *found;
    bool is_own = object.type == VALUE_INSTANCE && names_find(&object.scope->names, name);
    if (member.type != VALUE_FUNCTION || member.self || is_own ||
        has_decorator(member.definition, "staticmethod"))
        return member;
    if (has_decorator(member.definition, "classmethod") && object.type == VALUE_INSTANCE)
        member.self = keep(follower, (Value){.type = VALUE_CLASS, .scope = object.scope->outer});
    else if (has_decorator(member.definition, "classmethod") || object.type == VALUE_INSTANCE)
        member.self = object.self ? object.self : keep(follower, object);
    return has_decorator(member.definition, "property") ? call_value(follower, NULL, member, &(Arguments){0})
                                                        : member;
}

static Value extend_path(Follower *follower, Value object, Text name) {
    Value path = code_value(follower, VALUE_PATH, "%.*s.%.*s", TEXT_ARGS(object.text), TEXT_ARGS(name));
    for (size_t i = 0; i < COUNT_OF(path_aliases); i++)
        if (value_is_path(path, path_aliases[i].alias))
            return path_value(path_aliases[i].path);
    if (value_is_path(path, "math.pi"))
        return (Value){.type = VALUE_REAL, .real = M_PI};
    return value_is_path(path, "device.type") ? string_value(follower, text_of("cuda")) : path;
}

Value attribute_of(Follower *follower, Value object, Text name) {
    if (object.type == VALUE_PATH)
        return extend_path(follower, object, name);
    if (object.type == VALUE_CLASS || object.type == VALUE_INSTANCE)
        return member_of(follower, object, name);
    Value attribute = object.type == VALUE_TENSOR ? tensor_attribute(follower, object, name) : (Value){0};
    bool has_methods = object.type == VALUE_TENSOR || object.type == VALUE_STRING ||
                       object.type == VALUE_SEQUENCE || object.type == VALUE_EXTENSION;
    if (attribute.type != VALUE_UNKNOWN || !has_methods)
        return attribute;
    return (Value){.type = VALUE_METHOD, .text = name, .self = keep(follower, object)};
}

/* A parameter without an argument is unknown, as are *args and **kwargs. */
static Value call_function(Follower *follower, Value function, const Arguments *arguments) {
    const Node *parameters = function.definition->first->next;
    Scope *scope = scope_new(follower, function.scope);
    scope->is_local = true;
    scope->self = function.self;
    const Node *parameter = parameters->first;
    if (function.self && parameter && parameter->kind == NODE_KEYWORD) {
        scope_set(scope, parameter->text, *function.self);
        parameter = parameter->next;
    }
    for (size_t position = 0; parameter; parameter = parameter->next, position++, follower->steps++) {
        const Value *given =
            arguments_find(arguments, position, arena_string(follower->arena, parameter->text));
        if (parameter->kind == NODE_STARRED) {
            for (; position < arguments->count; position++)
                let_escape(follower, arguments->items[position]);
            given = NULL;
        }
        scope_set(scope, parameter->text,
                  given              ? *given
                  : parameter->first ? follow_expression(follower, function.scope, parameter->first)
                                     : (Value){0});
    }
    follow_statement(follower, scope, parameters->next);
    if (follower->flow != FLOW_RETURN)
        return follower->flow == FLOW_ON ? (Value){.type = VALUE_NONE} : (Value){0};
    follower->flow = FLOW_ON;
    return follower->returned;
}

static Value construct(Follower *follower, Value class, const Arguments *arguments) {
    Value instance = {.type = VALUE_INSTANCE, .scope = scope_new(follower, class.scope)};
    Value initialiser = member_of(follower, instance, text_of("__init__"));
    if (initialiser.type == VALUE_FUNCTION)
        call_function(follower, initialiser, arguments);
    return instance;
}

/* Function.apply hands `forward` a context, which serves only the backward pass. */
static Value apply_autograd(Follower *follower, Value class, const Arguments *arguments) {
    Arguments with_context = {0};
    arguments_add(follower, &with_context, text_of(""), path_value("context"));
    for (size_t i = 0; i < arguments->count; i++)
        arguments_add(follower, &with_context, arguments->keywords[i], arguments->items[i]);
    Value forward = member_of(follower, class, text_of("forward"));
    return forward.type == VALUE_FUNCTION ? call_function(follower, forward, &with_context)
                                          : call_unknown(follower, text_of("apply"), arguments);
}

static Value call_method(Follower *follower, Value method, const Arguments *arguments) {
    Value self = *method.self;
    switch (self.type) {
    case VALUE_STRING:
        return call_string_method(follower, self.text, method.text, arguments);
    case VALUE_TENSOR:
        return call_tensor_method(follower, self, method.text, arguments);
    case VALUE_EXTENSION:
        return call_extension(follower, self.extension, method.text, arguments);
    case VALUE_CLASS:
        return apply_autograd(follower, self, arguments);
    default:
        follower->may_miss_calls = true;
        return lose_track(follower, "changes a list");
    }
}

Value call_value(Follower *follower, Scope *scope, Value callee, const Arguments *arguments) {
    if (callee.type == VALUE_INSTANCE) {
        Value own = member_of(follower, callee, text_of("__call__"));
        callee = own.type == VALUE_FUNCTION ? own : member_of(follower, callee, text_of("forward"));
    }
    switch (callee.type) {
    case VALUE_FUNCTION:
        return call_function(follower, callee, arguments);
    case VALUE_CLASS:
        return construct(follower, callee, arguments);
    case VALUE_METHOD:
        return call_method(follower, callee, arguments);
    case VALUE_PATH:
        return call_library(follower, scope, callee.text, arguments);
    default:
        return call_unknown(follower, text_of("a module or function"), arguments);
    }
}

static Arguments evaluate_items(Follower *follower, Scope *scope, const Node *item, bool *are_known) {
    Arguments arguments = {0};
    *are_known = true;
    for (; item && follower->steps <= MOST_STEPS; item = item->next) {
        bool is_wrapped = item->kind == NODE_KEYWORD || item->kind == NODE_STARRED;
        Value value = follow_expression(follower, scope, is_wrapped ? item->first : item);
        if (item->kind != NODE_STARRED)
            arguments_add(follower, &arguments, item->kind == NODE_KEYWORD ? item->text : text_of(""), value);
        else if (value.type != VALUE_SEQUENCE)
            *are_known = false;
        for (size_t i = 0; item->kind == NODE_STARRED && value.type == VALUE_SEQUENCE && i < value.count;
             i++, follower->steps++)
            arguments_add(follower, &arguments, text_of(""), value.items[i]);
    }
    return arguments;
}

static Value evaluate_call(Follower *follower, Scope *scope, const Node *call) {
    Value callee = follow_expression(follower, scope, call->first);
    bool are_known;
    Arguments arguments = evaluate_items(follower, scope, call->first->next, &are_known);
    follower->line = call->line;
    if (follower->flow != FLOW_ON)
        return (Value){0};
    if (are_known)
        return call_value(follower, scope, callee, &arguments);
    let_escape(follower, callee);
    if (callee.type >= VALUE_FUNCTION)
        lose_track(follower, "passes arguments that kassay cannot know");
    return call_unknown(follower, text_of("a function"), &arguments);
}

static Value evaluate_sequence(Follower *follower, Scope *scope, const Node *node) {
    bool are_known;
    Arguments items = evaluate_items(follower, scope, node->first, &are_known);
    Value sequence = {.type = VALUE_SEQUENCE, .items = items.items, .count = items.count};
    if (are_known && !(node->first && node->first->kind == NODE_OPAQUE))
        return sequence;
    let_escape(follower, sequence);
    return (Value){0};
}

/* Looks at each node for what it might do, and gives no value. */
static Value evaluate_in_doubt(Follower *follower, Scope *scope, const Node *node) {
    follower->doubt++;
    for (; node; node = node->next)
        let_escape(follower, follow_expression(follower, scope, node));
    follower->doubt--;
    forget_doubted(follower);
    return (Value){0};
}

static Value evaluate_logic(Follower *follower, Scope *scope, const Node *node) {
    Truth decisive = text_is(node->text, "or") ? TRUTH_YES : TRUTH_NO;
    Value left = follow_expression(follower, scope, node->first);
    if (truth_of(left) != TRUTH_UNKNOWN)
        return truth_of(left) == decisive ? left : follow_expression(follower, scope, node->last);
    follower->doubt++;
    Value right = follow_expression(follower, scope, node->last);
    follower->doubt--;
    forget_doubted(follower);
    let_escape(follower, right);
    /* Of two comparisons only: on other integers, Python's operators give an operand. */
    bool compares =
        node->first->kind == NODE_BINARY && word_is_any(node->first->text, "< > <= >= == != and or");
    if (compares && left.type == VALUE_SIZE && (right.type == VALUE_SIZE || right.type == VALUE_INTEGER))
        return code_value(follower, VALUE_SIZE, "(%s %s %s)", left.text.data,
                          decisive == TRUTH_YES ? "||" : "&&", value_as_code(follower, right));
    return (Value){0};
}

static Value evaluate_pair(Follower *follower, Scope *scope, const Node *node) {
    if (word_is_any(node->text, "and or"))
        return evaluate_logic(follower, scope, node);
    Value left = follow_expression(follower, scope, node->first);
    Value right = follow_expression(follower, scope, node->last);
    follower->steps += (left.count + right.count) / 8;
    return node->kind == NODE_INDEX ? apply_index(follower, left, right)
                                    : apply_binary(follower, node->text, left, right);
}

static Value evaluate_conditional(Follower *follower, Scope *scope, const Node *node) {
    Truth truth = truth_of(follow_expression(follower, scope, node->first));
    if (truth == TRUTH_UNKNOWN)
        return evaluate_in_doubt(follower, scope, node->first->next);
    return follow_expression(follower, scope, truth == TRUTH_YES ? node->first->next : node->last);
}

static Value evaluate_node(Follower *follower, Scope *scope, const Node *node) {
    switch (node->kind) {
    case NODE_NAME:
        return evaluate_name(follower, scope, node->text);
    case NODE_NUMBER:
        return evaluate_number(node->text);
    case NODE_STRING:
        return evaluate_string(follower, scope, node);
    case NODE_SEQUENCE:
        return evaluate_sequence(follower, scope, node);
    case NODE_ATTRIBUTE:
        return attribute_of(follower, follow_expression(follower, scope, node->first), node->text);
    case NODE_CALL:
        return evaluate_call(follower, scope, node);
    case NODE_UNARY:
        return apply_unary(follower, node->text, follow_expression(follower, scope, node->first));
    case NODE_INDEX:
    case NODE_BINARY:
        return evaluate_pair(follower, scope, node);
    case NODE_CONDITIONAL:
        return evaluate_conditional(follower, scope, node);
    default:
        if (!text_is(node->text, "lambda"))
            return evaluate_in_doubt(follower, scope, node->first);
        follower->may_miss_calls = true;
        return path_value("lambda");
    }
}

Value follow_expression(Follower *follower, Scope *scope, const Node *node) {
    if (!follower_enter(follower, node))
        return (Value){0};
    Value value = evaluate_node(follower, scope, node);
    follower->depth--;
    return value;
}
