/* Statements. */
#include "validator/source/python/follower.h"

static const char plain_decorators[] =
    "staticmethod classmethod property no_grad inference_mode lru_cache cache custom_fwd custom_bwd";

/* The first call of `forward` may load the extension. Any other lasting change could make a later call
 * differ, as a cached answer does. */
static void store(Follower *follower, Scope *scope, Text name, Value value) {
    bool is_lasting = !scope->is_local && follower->forward_calls > 0;
    if (is_lasting && (follower->forward_calls > 1 || value_has_tensor(value) || value.type == VALUE_SIZE))
        lose_track(follower, "keeps state from one call to the next");
    if (follower->doubt > 0) {
        const Value *old = scope_find(scope, name);
        let_escape(follower, old ? *old : value);
        let_escape(follower, value);
        *ARENA_PUSH(follower->arena, follower->doubted, follower->doubted_count) = (Variable){scope, name};
    }
    scope_set(scope, name, value);
}

static void assign(Follower *follower, Scope *scope, const Node *target, Value value);

static void unpack(Follower *follower, Scope *scope, const Node *targets, Value value) {
    int64_t count = 0;
    for (const Node *target = targets->first; target; target = target->next)
        count++;
    if (value.type == VALUE_SEQUENCE && (size_t)count != value.count) {
        follower->may_miss_calls = true;
        value = lose_track(follower, "unpacks a shape or a list of another length");
    }
    int64_t index = 0;
    for (const Node *target = targets->first; target; target = target->next, follower->steps++)
        assign(follower, scope, target, apply_index(follower, value, integer_value(index++)));
}

/* Settings of a library are harmless; replacing its functions is not. */
static bool is_setting(Value object) {
    return object.type == VALUE_PATH &&
           (text_starts_with(object.text, "torch.backends.") || value_is_path(object, "os.environ context"));
}

static void assign(Follower *follower, Scope *scope, const Node *target, Value value) {
    if (target->kind == NODE_NAME) {
        bool is_shared = names_find(&scope->shared, target->text) != NULL;
        while (is_shared && scope->outer &&
               (names_find(&scope->shared, target->text) || !names_find(&scope->names, target->text)))
            scope = scope->outer;
        store(follower, scope, target->text, value);
        return;
    }
    if (target->kind == NODE_SEQUENCE) {
        unpack(follower, scope, target, value);
        return;
    }
    Value object = target->first ? follow_expression(follower, scope, target->first) : (Value){0};
    if (target->kind == NODE_ATTRIBUTE && (object.type == VALUE_INSTANCE || object.type == VALUE_CLASS)) {
        store(follower, object.scope, target->text, value);
    } else if (!is_setting(object)) {
        let_escape(follower, value);
        if (object.type != VALUE_UNKNOWN || follower->forward_calls > 0)
            lose_track(follower, "changes an object that kassay does not follow");
    }
}

static void execute_assignment(Follower *follower, Scope *scope, const Node *node) {
    Value value = follow_expression(follower, scope, node->first);
    for (const Node *target = node->first->next; target && follower->flow == FLOW_ON; target = target->next)
        assign(follower, scope, target, value);
}

void forget_doubted(Follower *follower) {
    for (size_t i = 0; i < follower->doubted_count; i++)
        scope_set(follower->doubted[i].scope, follower->doubted[i].name, (Value){0});
    follower->doubted_count = 0;
}

/* Each statement might run or not. If it leaves the function, what follows is no longer sure. */
static void execute_in_doubt(Follower *follower, Scope *scope, const Node *node) {
    follower->doubt++;
    for (; node && follower->flow == FLOW_ON; node = node->next) {
        follow_statement(follower, scope, node);
        forget_doubted(follower);
        if (follower->flow == FLOW_RETURN)
            let_escape(follower, follower->returned);
        if (follower->flow == FLOW_RETURN || (follower->flow == FLOW_RAISE && follower->forward_calls > 0)) {
            follower->may_miss_calls = true;
            lose_track(follower, "depends on a condition that kassay cannot decide");
        }
        follower->flow = FLOW_ON;
    }
    follower->doubt--;
}

/* A check of the sizes goes into the entry, where it fails as it would in Python. */
static bool require(Follower *follower, Value condition) {
    if (condition.type != VALUE_SIZE || follower->doubt > 0)
        return false;
    buffer_format(&follower->statements, "KASSAY_REQUIRE(%s);\n", condition.text.data);
    return true;
}

static bool only_raises(const Node *node) {
    while (node && node->kind == NODE_BLOCK)
        node = node->first;
    return node && node->kind == NODE_RAISE;
}

static void execute_if(Follower *follower, Scope *scope, const Node *node) {
    Value condition = follow_expression(follower, scope, node->first);
    const Node *if_true = node->first->next;
    if (truth_of(condition) != TRUTH_UNKNOWN)
        follow_statement(follower, scope, truth_of(condition) == TRUTH_YES ? if_true : node->last);
    else if (only_raises(if_true) && require(follower, apply_unary(follower, text_of("not"), condition)))
        follow_statement(follower, scope, node->last);
    else
        execute_in_doubt(follower, scope, if_true);
}

/* An assertion that cannot be decided is taken to hold. */
static void execute_assert(Follower *follower, Scope *scope, const Node *node) {
    Value condition = follow_expression(follower, scope, node->first);
    if (!require(follower, condition) && truth_of(condition) == TRUTH_NO)
        follower->flow = FLOW_RAISE;
}

/* Only the exceptions that the follower sees are caught. A kernel that fails is judged as it is, whatever
 * fallback would hide it. */
static void execute_try(Follower *follower, Scope *scope, const Node *node) {
    const Node *handler = node->first->next;
    follow_statement(follower, scope, node->first);
    bool has_raised = follower->flow == FLOW_RAISE;
    if (has_raised)
        follower->flow = FLOW_ON;
    follow_statement(follower, scope, has_raised ? handler : handler->next);
    Flow flow = follower->flow;
    Value returned = follower->returned;
    follower->flow = FLOW_ON;
    follow_statement(follower, scope, node->last);
    if (follower->flow == FLOW_ON) {
        follower->flow = flow;
        follower->returned = returned;
    }
}

static void define_function(Follower *follower, Scope *scope, Scope *surroundings, const Node *node) {
    Value function = {.type = VALUE_FUNCTION, .definition = node, .scope = surroundings};
    for (const Node *decorator = node->first->first; decorator; decorator = decorator->next) {
        const Node *named = decorator->kind == NODE_CALL ? decorator->first : decorator;
        bool caches = word_is_any(named->text, "lru_cache cache") && node->first->next->first;
        if (!word_is_any(named->text, plain_decorators) || caches) {
            let_escape(follower, function);
            function = (Value){0};
        }
    }
    store(follower, scope, node->text, function);
}

/* The body runs in a scope that sees its surroundings; afterwards the members see only the base class. */
static void define_class(Follower *follower, Scope *scope, const Node *node) {
    Value base = node->first->first ? follow_expression(follower, scope, node->first->first) : (Value){0};
    Scope *members = scope_new(follower, scope);
    for (const Node *statement = node->last->first; statement;
         statement = statement->next, follower->steps++) {
        if (statement->kind == NODE_FUNCTION)
            define_function(follower, members, scope, statement);
        else
            follow_statement(follower, members, statement);
    }
    members->outer = base.type == VALUE_CLASS ? base.scope : NULL;
    store(follower, scope, node->text, (Value){.type = VALUE_CLASS, .scope = members, .definition = node});
}

static void execute_return(Follower *follower, Scope *scope, const Node *node) {
    Value value = node->first ? follow_expression(follower, scope, node->first) : (Value){.type = VALUE_NONE};
    if (follower->flow == FLOW_ON) {
        follower->returned = value;
        follower->flow = FLOW_RETURN;
    }
}

static void execute_node(Follower *follower, Scope *scope, const Node *node) {
    switch (node->kind) {
    case NODE_BLOCK:
        for (const Node *statement = node->first; statement && follower_enter(follower, statement);
             statement = statement->next) {
            execute_node(follower, scope, statement);
            follower->depth--;
        }
        break;
    case NODE_ASSIGN:
        execute_assignment(follower, scope, node);
        break;
    case NODE_IF:
        execute_if(follower, scope, node);
        break;
    case NODE_LOOP:
        follower->may_miss_calls |= follower->forward_calls > 0;
        execute_in_doubt(follower, scope, node->first);
        break;
    case NODE_TRY:
        execute_try(follower, scope, node);
        break;
    case NODE_FUNCTION:
        define_function(follower, scope, scope, node);
        break;
    case NODE_CLASS:
        define_class(follower, scope, node);
        break;
    case NODE_RETURN:
        execute_return(follower, scope, node);
        break;
    case NODE_RAISE:
        follower->flow = FLOW_RAISE;
        break;
    case NODE_ASSERT:
        execute_assert(follower, scope, node);
        break;
    case NODE_IMPORT:
        scope_set(scope, node->text, (Value){.type = VALUE_PATH, .text = node->first->text});
        break;
    case NODE_GLOBAL:
        names_add(&scope->shared, node->text);
        break;
    default:
        follow_expression(follower, scope, node);
    }
}

void follow_statement(Follower *follower, Scope *scope, const Node *node) {
    if (!follower_enter(follower, node))
        return;
    execute_node(follower, scope, node);
    follower->depth--;
}
