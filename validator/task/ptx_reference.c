/* The C++ lexer serves here: it finds PTX's names, brackets and comments, and ptxas judges the rest. */
#include "validator/task/ptx_reference.h"

#include "base/json.h"
#include "validator/source/lexer.h"
#include "validator/task/template.h"

typedef struct {
    Arena *arena;
    const Task *task;
    Text ptx;
    Tokens tokens;
    Text parameters[TASK_MOST_ARGUMENTS];
    bool is_widened[TASK_MOST_ARGUMENTS]; /* The PTX takes this size as 64 bits. */
    Text dynamic_shared;                  /* The name of the `.extern .shared` array, if there is one. */
    const char *block;                    /* From `.reqntid` or `.maxntid`. */
    bool has_kernel;
    Buffer *assembly;
    Error *error;
} Conversion;

static bool is_directive(const Conversion *conversion, size_t at, const char *name) {
    const Token *token = &conversion->tokens.items[at];
    return token_is(token, ".") && token_is(token + 1, name);
}

static size_t find_token(const Conversion *conversion, size_t from, const char *spelling) {
    while (from < conversion->tokens.count && !token_is(&conversion->tokens.items[from], spelling))
        from++;
    return from < conversion->tokens.count ? from : conversion->tokens.count;
}

static size_t next_line(const Conversion *conversion, size_t at) {
    const Token *tokens = conversion->tokens.items;
    int line = tokens[at].line;
    while (at < conversion->tokens.count && tokens[at].line == line)
        at++;
    return at;
}

/* With the names that the CUDA kernel has for its parameters and its dynamic shared memory. */
static void copy_token(Conversion *conversion, const Token *token) {
    for (size_t i = 0; i < conversion->task->argument_count; i++) {
        if (text_equals(token->text, conversion->parameters[i])) {
            buffer_format(conversion->assembly, "original_param_%zu", i);
            return;
        }
    }
    if (text_equals(token->text, conversion->dynamic_shared))
        buffer_append_string(conversion->assembly, "dynamic_shared");
    else
        buffer_append(conversion->assembly, text_slice(conversion->ptx, token->start, token->end));
}

/* Copies tokens [first, end), less the source lines, whose files the new module lacks. */
static void copy_tokens(Conversion *conversion, size_t first, size_t end) {
    const Token *tokens = conversion->tokens.items;
    for (size_t at = first; at < end; at++) {
        if (is_directive(conversion, at, "loc")) {
            at = next_line(conversion, at) - 1;
            continue;
        }
        copy_token(conversion, &tokens[at]);
        if (tokens[at + 1].start > tokens[at].end)
            buffer_append_char(conversion->assembly, tokens[at + 1].line > tokens[at].line ? '\n' : ' ');
    }
}

/* Each parameter ends in its name, and has a 64-bit type exactly when the task's argument does. */
static bool read_parameters(Conversion *conversion, size_t open, size_t close) {
    const Task *task = conversion->task;
    const Token *tokens = conversion->tokens.items;
    size_t count = 0, wanted = task_kernel_argument_count(task);
    bool is_wide = false;
    for (size_t at = open + 1; at < close; at++) {
        is_wide |= token_is(&tokens[at - 1], ".") && text_ends_with(tokens[at].text, "64");
        if (at + 1 < close && !token_is(&tokens[at + 1], ","))
            continue;
        if (count == wanted)
            return error_set(conversion->error, "its kernel has more parameters than the task has arguments");
        const TaskArgument *argument = &task->arguments[count];
        bool is_widened = is_wide && task->decompiles && argument->role == ARGUMENT_SIZE;
        conversion->is_widened[count] = is_widened;
        if (tokens[at].kind == TOKEN_PUNCTUATOR ||
            is_wide != (argument->rank > 0 || argument->type == ELEMENT_F64 || is_widened))
            return error_set(conversion->error, "its kernel's parameter %zu does not fit %s", count + 1,
                             argument->name);
        conversion->parameters[count++] = tokens[at].text;
        is_wide = false;
    }
    return count == wanted ||
           error_set(conversion->error, "its kernel has fewer parameters than the task has arguments");
}

static void read_block(Conversion *conversion, size_t first, size_t end) {
    const Token *tokens = conversion->tokens.items;
    for (size_t at = first; at < end; at++) {
        if (!is_directive(conversion, at, "maxntid") && !is_directive(conversion, at, "reqntid"))
            continue;
        size_t last = at + 2;
        while (last + 2 < end && token_is(&tokens[last + 1], ","))
            last += 2;
        conversion->block = arena_string(conversion->arena,
                                         text_slice(conversion->ptx, tokens[at + 2].start, tokens[last].end));
        return;
    }
}

/* `.entry NAME ( parameters ) directives { body }`. Moves `at` past it. */
static bool read_kernel(Conversion *conversion, size_t *at) {
    if (conversion->has_kernel)
        return error_set(conversion->error, "it has more than one kernel");
    conversion->has_kernel = true;
    const Tokens *tokens = &conversion->tokens;
    size_t open = find_token(conversion, *at, "(");
    size_t close = open < tokens->count ? tokens_closing(tokens, open) : open;
    size_t body = find_token(conversion, close, "{");
    size_t end = body < tokens->count ? tokens_closing(tokens, body) : body;
    if (end == tokens->count)
        return error_set(conversion->error, "its kernel is incomplete");
    if (!read_parameters(conversion, open, close))
        return false;
    read_block(conversion, close, body);
    copy_tokens(conversion, body + 1, end);
    *at = end + 1;
    return true;
}

/* A variable of the module moves into the kernel. Gives the token after it. */
static size_t read_variable(Conversion *conversion, size_t at) {
    const Token *tokens = conversion->tokens.items;
    size_t end = find_token(conversion, at, ";");
    if (end == conversion->tokens.count)
        return end;
    if (at > 0 && token_is(&tokens[at - 1], "extern") && end >= at + 3 && token_is(&tokens[end - 2], "["))
        conversion->dynamic_shared = tokens[end - 3].text;
    else
        copy_tokens(conversion, at, end + 1);
    return end + 1;
}

static bool read_module(Conversion *conversion) {
    for (size_t at = 0; at < conversion->tokens.count;) {
        if (is_directive(conversion, at, "func"))
            return error_set(conversion->error, "it has a .func, and only a lone kernel can be a reference");
        if (is_directive(conversion, at, "shared") || is_directive(conversion, at, "global") ||
            is_directive(conversion, at, "const"))
            at = read_variable(conversion, at);
        else if (!is_directive(conversion, at, "entry"))
            at++;
        else if (!read_kernel(conversion, &at))
            return false;
    }
    return conversion->has_kernel || error_set(conversion->error, "it has no .entry");
}

/* A number, an expression, or an array of up to three, as the arguments of a dim3; NULL for anything else. */
static const char *read_extent(const Conversion *conversion, const json_t *extent, const char *fallback) {
    if (!extent)
        return fallback;
    size_t count = json_is_array(extent) ? json_array_size(extent) : 1;
    const char *list = NULL;
    for (size_t i = 0; i < count && count <= 3; i++) {
        const json_t *item = json_is_array(extent) ? json_array_get(extent, i) : extent;
        const char *expression = json_is_integer(item) ? arena_format(conversion->arena, "%lld",
                                                                      (long long)json_integer_value(item))
                                                       : json_string_value(item);
        int64_t value = 0;
        Error ignored;
        if (!expression ||
            !task_evaluate(conversion->task, expression, &conversion->task->repeat_sizes, &value, &ignored))
            return NULL;
        list = list ? arena_format(conversion->arena, "%s, %s", list, expression) : expression;
    }
    return list;
}

static const char *kernel_parameters(const Conversion *conversion) {
    SCOPED_BUFFER(list);
    for (size_t i = 0; i < conversion->task->argument_count; i++) {
        const TaskArgument *argument = &conversion->task->arguments[i];
        const char *type = argument->rank > 0          ? "const void *"
                           : conversion->is_widened[i] ? "long long"
                                                       : element_cuda_name(argument->type);
        buffer_format(&list, "%s%s %s", i ? ", " : "", type, argument->name);
    }
    return arena_string(conversion->arena, buffer_text(&list));
}

/* "restore(y, y_before, 1LL * (n));" for each output that has earlier contents. */
static const char *restorations(const Conversion *conversion) {
    const Task *task = conversion->task;
    SCOPED_BUFFER(calls);
    for (size_t i = 0; i < task->argument_count; i++) {
        size_t before = task_earlier_contents(task, i);
        if (before == task->argument_count)
            continue;
        buffer_format(&calls, "restore(%s, %s, 1LL", task->arguments[i].name, task->arguments[before].name);
        for (size_t axis = 0; axis < task->arguments[i].rank; axis++)
            buffer_format(&calls, " * (%s)", task->arguments[i].shape[axis]);
        buffer_append_string(&calls, ");");
    }
    return arena_string(conversion->arena, buffer_text(&calls));
}

bool ptx_reference_to_cuda(Arena *arena, const Task *task, Text ptx, const json_t *launch, Text *cuda,
                           Error *error) {
    SCOPED_ARENA(scratch);
    SCOPED_BUFFER(assembly);
    Conversion conversion = {.arena = &scratch,
                             .task = task,
                             .ptx = ptx,
                             .tokens = lex(&scratch, ptx),
                             .assembly = &assembly,
                             .error = error};
    if (!read_module(&conversion))
        return false;
    const char *grid = read_extent(&conversion, json_object_get(launch, "grid"), NULL);
    const char *block = read_extent(&conversion, json_object_get(launch, "block"), conversion.block);
    const char *shared_bytes = read_extent(&conversion, json_object_get(launch, "shared_bytes"), "0");
    if (!grid || !block || !shared_bytes)
        return error_set(error,
                         "\"launch\" needs \"%s\": a number, an expression over the sizes, or up to three",
                         !grid    ? "grid"
                         : !block ? "block"
                                  : "shared_bytes");
    const TemplateSlot slots[] = {{"parameters", task_parameters(&scratch, task, NULL)},
                                  {"kernel_parameters", kernel_parameters(&conversion)},
                                  {"restorations", restorations(&conversion)},
                                  {"names", task_argument_names(&scratch, task)},
                                  {"assembly", buffer_text(&assembly).data},
                                  {"grid", grid},
                                  {"block", block},
                                  {"shared_bytes", shared_bytes},
                                  {0}};
    *cuda = template_fill(arena, "ptx_reference.cu.in", slots);
    return true;
}
