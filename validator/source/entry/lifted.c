/* Lifts a launch out of main, or out of a usage example. The kernel's parameters tell which of the launch's
 * arguments are the task's; those names are replaced, and only the statements that the launch needs come
 * along. */
#include <string.h>

#include "validator/source/entry/entry.h"
#include "validator/source/entry/writer.h"

enum {
    MOST_LAUNCHES = 16, /* That are tried, counted from the end. */
    MOST_STATEMENTS = 2048
};

static const char builtins[] =
    "dim3 int unsigned long float double half char bool auto const constexpr static size_t uint32_t "
    "int64_t uint64_t int32_t uint sizeof static_cast std min max ceil ceilf floor sqrt if else nullptr NULL "
    "true false "
    "__half cudaMemset cudaMemsetAsync cudaFuncSetAttribute cudaFuncAttributeMaxDynamicSharedMemorySize";

typedef struct {
    const EntryRequest *request;
    const Code *code; /* Of the source, or of the usage example. */
    Span context;     /* From the start of the function to the kernel's name. */
    size_t open;      /* The launch's <<<. */
    Fit fit;
    Names replaced; /* Each to its spelling in `spellings`. */
    const char *spellings[MOST_PARAMETERS];
    Names outputs, needed, declared;
    Span *statements;
    bool *is_kept;
    size_t statement_count;
    bool is_guess, uses_sizes, is_incomplete;
    bool prepares_output; /* In a way that cannot be lifted, such as a loop or a copy from the host. */
} Lift;

static bool is_variable(const Token *token) {
    return token->kind == TOKEN_IDENTIFIER && !token_is_any(token - 1, ". -> ::") &&
           !token_is_any(token, builtins);
}

static void replace(Lift *lift, Text name, const char *spelling) {
    if (names_find(&lift->replaced, name))
        return;
    size_t index = lift->replaced.count;
    lift->spellings[index] = spelling;
    *names_add(&lift->replaced, name) = index;
}

/* One name for two sizes, as in a square test, says too little about the launch for other shapes. */
static bool replace_arguments(Lift *lift) {
    const Task *task = lift->request->task;
    Span rest = code_inside(lift->code, code_after(lift->code, lift->open));
    Span argument;
    for (size_t i = 0; i < lift->fit.parameters.count && code_next_item(lift->code, &rest, &argument); i++) {
        const Token *token = &lift->code->tokens[argument.first];
        Link link = lift->fit.links[i];
        bool is_name = argument.end == argument.first + 1 && token->kind == TOKEN_IDENTIFIER;
        if (link.takes == TAKES_ARGUMENT && task->arguments[link.argument].role == ARGUMENT_SCALAR)
            continue;
        lift->is_guess |= !is_name;
        if (!is_name)
            continue;
        if (names_find(&lift->replaced, token->text))
            return false;
        const char *spelling = spell_link(lift->request->arena, task, &lift->fit, i);
        replace(lift, token->text, arena_format(lift->request->arena, "(%s)", spelling));
        if (link.takes == TAKES_ARGUMENT && task->arguments[link.argument].role == ARGUMENT_OUTPUT)
            names_add(&lift->outputs, token->text);
    }
    return true;
}

/* The statements that run before the launch, less the heads of the loops and blocks around it. */
static void collect_statements(Lift *lift) {
    const Code *code = lift->code;
    size_t first = lift->context.first;
    for (size_t i = first; i < lift->context.end && lift->statement_count < MOST_STATEMENTS;) {
        const Token *token = &code->tokens[i];
        bool encloses = code_after(code, i) > lift->context.end;
        bool is_block = token_is(token, "{") && token_is_any(token - 1, ") else ; { } try");
        size_t next = encloses ? i + 1 : code_after(code, i);
        if (!encloses && (token_is(token, ";") || is_block))
            *ARENA_PUSH(lift->request->arena, lift->statements, lift->statement_count) = (Span){first, next};
        if (encloses || is_block || token_is(token, ";"))
            first = next;
        i = next;
    }
    lift->is_kept = ARENA_ARRAY(lift->request->arena, bool, lift->statement_count);
}

static void need(Lift *lift, Span span) {
    for (size_t i = span.first; i < span.end; i++) {
        const Token *token = &lift->code->tokens[i];
        if (is_variable(token) && !names_find(&lift->replaced, token->text))
            names_add(&lift->needed, token->text);
    }
}

static bool mentions(const Lift *lift, Span span, const Names *names) {
    for (size_t i = span.first; i < span.end; i++)
        if (is_variable(&lift->code->tokens[i]) && names_find(names, lift->code->tokens[i].text))
            return true;
    return false;
}

static bool is_declarator(const Lift *lift, Span statement, size_t index) {
    const Token *token = &lift->code->tokens[index];
    return index > statement.first &&
           (outline_declares_at(lift->code, index) || (token_is(token - 1, ",") && is_variable(token)));
}

/* Whether the statement declares or assigns a name that is needed. */
static bool provides(const Lift *lift, Span statement) {
    for (size_t i = statement.first; i < statement.end; i = code_after(lift->code, i)) {
        const Token *token = &lift->code->tokens[i];
        bool is_set = is_declarator(lift, statement, i) || token_is_any(token + 1, "= += *= /= <<= >>=") ||
                      (i == statement.first && token_is(token + 1, "."));
        if (is_set && is_variable(token) && names_find(&lift->needed, token->text))
            return true;
    }
    return false;
}

/* Of `CHECK(cudaMemset(...));`, only the call itself is kept. */
static bool narrow_to_call(const Lift *lift, Span *statement, const char *functions) {
    size_t name = code_find(lift->code, *statement, functions);
    if (name < statement->end)
        *statement = (Span){name, code_after(lift->code, name + 1)};
    return name < statement->end;
}

static void keep_statements(Lift *lift) {
    const Code *code = lift->code;
    for (size_t i = lift->statement_count; i-- > 0;) {
        Span *statement = &lift->statements[i];
        bool touches_output = mentions(lift, *statement, &lift->outputs);
        lift->is_kept[i] = provides(lift, *statement) ||
                           narrow_to_call(lift, statement, "cudaFuncSetAttribute") ||
                           (touches_output && narrow_to_call(lift, statement, "cudaMemset cudaMemsetAsync"));
        if (lift->is_kept[i])
            need(lift, *statement);
        /* Other work on the device, or a value put into the output, is left behind. */
        else if (touches_output && code_has(code, *statement, "<<< cudaMemcpy cudaMemcpyAsync for ="))
            lift->is_guess = lift->prepares_output = true;
        else if (code_has(code, *statement, "<<< cudaMemcpyToSymbol cudaMemcpyToSymbolAsync"))
            lift->is_guess = true;
    }
}

static void write_span(Lift *lift, Buffer *written, Span span, bool is_statement) {
    size_t outside = span.first; /* The next token that is inside no bracket. */
    for (size_t i = span.first; i < span.end; i++) {
        const Token *token = &lift->code->tokens[i];
        bool declares = is_statement && i == outside && is_declarator(lift, span, i);
        outside = i == outside ? code_after(lift->code, i) : outside;
        const size_t *replacement = is_variable(token) ? names_find(&lift->replaced, token->text) : NULL;
        if (declares)
            names_add(&lift->declared, token->text);
        if (replacement && declares) {
            buffer_format(written, "__kassay_unused%zu ", i);
        } else if (replacement) {
            buffer_format(written, "%s ", lift->spellings[*replacement]);
            lift->uses_sizes |= !names_find(&lift->outputs, token->text);
        } else {
            buffer_format(written, "%.*s ", TEXT_ARGS(token->text));
            lift->is_incomplete |= is_variable(token) && !names_find(&lift->declared, token->text) &&
                                   !names_find(&lift->request->outline->defined, token->text);
        }
    }
}

/* The grid, the block and the shared bytes; the stream stays behind. */
static Span configuration_of(const Lift *lift) {
    Span rest = code_inside(lift->code, lift->open);
    Span configuration = rest;
    Span item;
    for (int i = 0; i < 3 && code_next_item(lift->code, &rest, &item); i++)
        configuration.end = item.end;
    return configuration;
}

/* A main often finishes a reduction on the host, from an output that is larger than the task's. */
static bool reduces(const Task *task) {
    size_t input_rank = 0;
    for (size_t i = 0; i < task->argument_count; i++)
        if (task->arguments[i].role == ARGUMENT_INPUT && task->arguments[i].rank > input_rank)
            input_rank = task->arguments[i].rank;
    for (size_t i = 0; i < task->argument_count; i++) {
        const TaskArgument *output = &task->arguments[i];
        if (output->role == ARGUMENT_OUTPUT &&
            (output->rank < input_rank || (output->rank > 0 && strcmp(output->shape[0], "1") == 0)))
            return true;
    }
    return false;
}

static Text write_lift(Lift *lift) {
    const EntryRequest *request = lift->request;
    Span template_arguments = {lift->context.end + 1, lift->open};
    need(lift, template_arguments);
    need(lift, configuration_of(lift));
    collect_statements(lift);
    keep_statements(lift);
    SCOPED_BUFFER(written);
    if (lift->prepares_output || lift->code != &request->outline->code)
        buffer_append_string(
            &written, spell_clearing(request->arena, &request->outline->code, request->task, &lift->fit));
    for (size_t i = 0; i < lift->statement_count; i++) {
        if (lift->is_kept[i]) {
            write_span(lift, &written, lift->statements[i], true);
            buffer_append_string(&written, ";\n");
        }
    }
    buffer_append_string(&written, spell_function(request->arena, lift->fit.function));
    write_span(lift, &written, template_arguments, false);
    buffer_append_string(&written, "<<<");
    write_span(lift, &written, configuration_of(lift), false);
    buffer_format(&written, ">>>(%s);", spell_arguments(request->arena, request->task, &lift->fit));
    return arena_text(request->arena, buffer_text(&written));
}

/* The kernel's name stands before its template arguments. */
static size_t kernel_name_before(const Code *code, size_t open, size_t first) {
    size_t name = open > first ? open - 1 : first;
    if (!token_is(&code->tokens[name], ">"))
        return name;
    while (name > first && !token_is(&code->tokens[name + 1], "<"))
        name--;
    return name;
}

/* Whether the launch at `open` makes one of the lifted kernel's inputs out of another array. */
static bool makes_input(const Lift *lift, size_t open) {
    const Code *code = lift->code;
    const Outline *outline = lift->request->outline;
    Text name = code->tokens[kernel_name_before(code, open, lift->context.first)].text;
    const Item *kernel = outline_find(outline, ITEM_KERNEL, name);
    if (kernel == NULL || code_after(code, open) >= lift->context.end)
        return false;
    Parameters parameters = parameters_of(lift->request->arena, &outline->code, kernel);
    Span rest = code_inside(code, code_after(code, open));
    Span argument;
    bool reads_other = false, writes_input = false;
    for (size_t i = 0; i < parameters.count && code_next_item(code, &rest, &argument); i++) {
        const Parameter *parameter = &parameters.items[i];
        if (parameter->kind != PARAMETER_POINTER)
            continue;
        if (!mentions(lift, argument, &lift->replaced))
            reads_other |= parameter->is_const || !writes_input;
        else if (!parameter->is_const && !mentions(lift, argument, &lift->outputs))
            writes_input = true;
    }
    return reads_other && writes_input;
}

/* The second pass of a reduction sums whatever it is given, which says nothing about the first. */
static bool is_later_pass(const Lift *lift) {
    size_t tried = 0;
    for (size_t i = lift->context.end; i-- > lift->context.first && tried < MOST_LAUNCHES;) {
        bool is_launch = token_is(&lift->code->tokens[i], "<<<");
        if (is_launch && makes_input(lift, i))
            return true;
        tried += is_launch;
    }
    return false;
}

static Entry lift_launch(const EntryRequest *request, const Code *code, Span scope, size_t open) {
    Arena *arena = request->arena;
    size_t name = kernel_name_before(code, open, scope.first);
    const Item *kernel = outline_find(request->outline, ITEM_KERNEL, code->tokens[name].text);
    Lift lift = {
        .request = request,
        .code = code,
        .context = {scope.first, name},
        .open = open,
        .replaced.arena = arena,
        .outputs.arena = arena,
        .needed.arena = arena,
        .declared.arena = arena,
    };
    if (kernel == NULL || code->partner[open] >= scope.end ||
        !fit_function(arena, &request->outline->code, kernel, request->task, request->pinned, &lift.fit) ||
        !replace_arguments(&lift) || is_later_pass(&lift))
        return (Entry){0};
    Text statements = write_lift(&lift);
    /* An example's fixed grid is for its own size. In the source, it is the launch that the response makes.
     */
    if (lift.is_incomplete || (!lift.uses_sizes && code != &request->outline->code))
        return (Entry){0};
    bool launches_more = code_has(code, (Span){open + 1, scope.end}, "<<<");
    return (Entry){
        .name = arena_string(arena, kernel->name),
        .statements = statements,
        .is_guess =
            lift.is_guess || lift.fit.is_guess || !lift.uses_sizes || launches_more || reduces(request->task),
    };
}

static Entry lift_last_launch(const EntryRequest *request, const Code *code, Span scope, size_t *tried) {
    Entry entry = {0};
    for (size_t i = scope.end; i-- > scope.first && entry.name == NULL && *tried < MOST_LAUNCHES;) {
        if (token_is(&code->tokens[i], "<<<")) {
            entry = lift_launch(request, code, scope, i);
            ++*tried;
        }
    }
    return entry;
}

Entry launch_as_shown(const EntryRequest *request) {
    const Outline *outline = request->outline;
    size_t tried = 0;
    for (size_t i = outline->count; i-- > 0;) {
        const Item *function = &outline->items[i];
        Entry entry = function->kind == ITEM_HOST_FUNCTION
                          ? lift_last_launch(request, &outline->code, function->body, &tried)
                          : (Entry){0};
        if (entry.name) {
            bool is_main = text_is(function->name, "main");
            entry.kind = is_main ? "lifted_from_main" : "bare_kernel";
            entry.is_guess |= !is_main;
            return entry;
        }
    }
    Code usage = code_of(request->arena, request->usage);
    Entry entry = lift_last_launch(request, &usage, (Span){0, usage.count}, &tried);
    entry.kind = entry.name ? "bare_kernel" : NULL;
    entry.is_guess = true; /* An example may leave out what it takes for granted. */
    return entry;
}
