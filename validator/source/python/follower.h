/* Follows Python without running it. Constants and strings are computed, a tensor or a size is the C++ that
 * would give it, and everything else is unknown. What a `forward` does with its tensors is written down as
 * C++ statements. Wherever the outcome could depend on something unknown, the follower loses track, and the
 * statements must not be used; it still goes on, to find the CUDA source. */
#pragma once

#include <stdint.h>

#include "base/buffer.h"
#include "validator/source/entry/exports.h"
#include "validator/source/outline/outline.h"
#include "validator/source/python/tree.h"

typedef struct Value Value;
typedef struct Scope Scope;

/* What a call of load_inline or load builds. */
typedef struct {
    Text source;
    Outline outline;
    Exports exports;
    const char **options;
    size_t option_count;
    const char *fault; /* Why PyTorch could not build it, or NULL. */
    const char *fault_hint;
} Extension;

typedef enum {
    VALUE_UNKNOWN,
    VALUE_NONE,
    VALUE_INTEGER, /* Also True and False. */
    VALUE_REAL,
    VALUE_STRING,
    VALUE_SEQUENCE,
    VALUE_PATH, /* Something imported or built in, by its dotted name. */
    VALUE_SIZE, /* An integer that depends on the sizes of the inputs. */
    VALUE_TENSOR,
    VALUE_TENSORS, /* A vector or a tuple that an extension returned. */
    VALUE_FUNCTION,
    VALUE_CLASS,
    VALUE_INSTANCE,
    VALUE_EXTENSION,
    VALUE_METHOD, /* Of a string, a sequence, a tensor or an extension. */
} ValueType;

struct Value {
    ValueType type;
    int64_t integer;
    double real;
    /* A string, a path or a method's name. For a size and for tensors the C++, which is empty for a tensor
     * that the entry cannot make. */
    Text text;
    Value *items; /* Of a sequence; a tensor's extents, or NULL when even their number is unknown. */
    size_t count;
    const char *dtype; /* "torch.float32"; NULL when unknown. */
    bool is_tuple;     /* Of tensors. */
    const Node *definition;
    Scope *scope;      /* A function's surroundings, or the members of a class or an instance. */
    const Value *self; /* Of a method, and of a function that is bound. */
    const Extension *extension;
};

struct Scope {
    Scope *outer;
    Names names; /* Each to its index in `values`. */
    Value *values;
    Names shared; /* Declared global or nonlocal. */
    bool is_local;
    const Value *self; /* For super(). */
};

typedef struct {
    Value *items;
    Text *keywords; /* Empty for a positional one. These come first. */
    size_t count, positional_count;
} Arguments;

typedef struct {
    Scope *scope;
    Text name;
} Variable;

typedef enum {
    FLOW_ON,
    FLOW_RETURN,
    FLOW_RAISE,
} Flow;

typedef struct {
    Arena *arena;
    Text given_source; /* CUDA from other blocks, for load() to build. */
    size_t steps, bytes;
    int depth, line;
    Flow flow;
    Value returned;
    int doubt;         /* How many conditions that are unknown enclose this point. */
    Variable *doubted; /* Set under such a condition, and so unknown after it. */
    size_t doubted_count;
    int forward_calls;   /* 0 while the model is still being built. */
    const char *lost;    /* The first reason for losing track, or NULL. */
    bool may_miss_calls; /* Some path was not followed, or was chosen by an input's shape or type. */
    const Extension *loaded, *called; /* The last of each. */
    size_t load_count;
    bool has_unknown_strings; /* Among the sources of a load_inline. */
    Text called_function;
    Text kernel_text; /* The longest string with a kernel in it. */
    Buffer statements;
    size_t variable_count;
    size_t operator_count; /* Of PyTorch's own, on tensors. */
    Text last_operator;
    Arguments last_operands;
} Follower;

/* value.c */
Value integer_value(int64_t integer);
Value path_value(const char *path);
Value string_value(Follower *follower, Text text); /* Copies; unknown past the budget of bytes. */
Value code_value(Follower *follower, ValueType type, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
Value sequence_value(Follower *follower, size_t count);
bool value_is_path(Value value, const char *paths);
bool value_has_tensor(Value value);
const char *value_as_code(Follower *follower, Value value); /* NULL when C++ cannot say it. */
Scope *scope_new(Follower *follower, Scope *outer);
const Value *scope_find(const Scope *scope, Text name);
void scope_set(Scope *scope, Text name, Value value);
void arguments_add(Follower *follower, Arguments *arguments, Text keyword, Value value);
const Value *arguments_find(const Arguments *arguments, size_t position, const char *keyword);
Value lose_track(Follower *follower, const char *reason); /* Gives the unknown value. */
void let_escape(Follower *follower, Value value);         /* It goes where the follower cannot see. */

typedef enum {
    TRUTH_NO,
    TRUTH_YES,
    TRUTH_UNKNOWN,
} Truth;

/* operators.c */
Truth truth_of(Value value);
Value apply_unary(Follower *follower, Text operator, Value operand);
Value apply_binary(Follower *follower, Text operator, Value left, Value right);
Value apply_index(Follower *follower, Value object, Value index);

/* evaluate.c and execute.c */
bool follower_enter(Follower *follower, const Node *node); /* If true, the caller lowers `depth` again. */
Value follow_expression(Follower *follower, Scope *scope, const Node *node);
Value attribute_of(Follower *follower, Value object, Text name);
Value call_value(Follower *follower, Scope *scope, Value callee, const Arguments *arguments);
void forget_doubted(Follower *follower);
void follow_statement(Follower *follower, Scope *scope, const Node *node);

/* strings.c */
Value evaluate_string(Follower *follower, Scope *scope, const Node *literal);
Value string_of_value(Follower *follower, Value value);
Value format_with_percent(Follower *follower, Text format, Value values);
Value call_string_method(Follower *follower, Text string, Text method, const Arguments *arguments);

/* tensors.c */
Value tensor_attribute(Follower *follower, Value tensor, Text name);
Value call_tensor_method(Follower *follower, Value tensor, Text method, const Arguments *arguments);
Value create_tensor(Follower *follower, Text function, const Arguments *arguments);
Value apply_operator(Follower *follower, Text name, const Arguments *operands);
Value name_result(Follower *follower, Value value);

/* library.c */
Value call_library(Follower *follower, Scope *scope, Text path, const Arguments *arguments);
Value call_unknown(Follower *follower, Text name, const Arguments *arguments);

/* extension.c */
Value load_extension(Follower *follower, const Arguments *arguments, bool is_inline);
Value call_extension(Follower *follower, const Extension *extension, Text name, const Arguments *arguments);
