#include "validator/task/ptx_reference.h"

#include <string.h>

#include "base/json.h"
#include "validator/ptx/ptx.h"
#include "validator/ptx/tokens.h"
#include "validator/task/template.h"

typedef struct {
    Arena *arena;
    const Task *task;
    const PtxModule *module;
    const PtxFunction *kernel;
    Text dynamic_shared; /* The name of the `.extern .shared` array, if there is one. */
    Buffer *assembly;
    Error *error;
} Conversion;

static bool find_kernel(Conversion *conversion) {
    const PtxModule *module = conversion->module;
    for (size_t i = 0; i < module->function_count; i++) {
        if (!module->functions[i]->is_kernel)
            return error_set(conversion->error, "it has a .func, and only a lone kernel can be a reference");
        if (conversion->kernel)
            return error_set(conversion->error, "it has more than one kernel");
        conversion->kernel = module->functions[i];
    }
    return (conversion->kernel && conversion->kernel->is_defined) ||
           error_set(conversion->error, "it has no .entry");
}

/* A decompilation's PTX may take a size as 64 bits. */
static bool is_widened(const Conversion *conversion, size_t argument) {
    const Task *task = conversion->task;
    return task->decompiles && task->arguments[argument].role == ARGUMENT_SIZE &&
           argument < conversion->kernel->parameter_count &&
           conversion->kernel->parameters[argument]->size == sizeof(int64_t);
}

static bool check_parameters(const Conversion *conversion) {
    const PtxFunction *kernel = conversion->kernel;
    size_t wanted = task_kernel_argument_count(conversion->task);
    for (size_t i = 0; i < kernel->parameter_count && i < wanted; i++) {
        const TaskArgument *argument = &conversion->task->arguments[i];
        bool is_wide = argument->rank > 0 || argument->type == ELEMENT_F64 || is_widened(conversion, i);
        size_t size = kernel->parameters[i]->size;
        if (is_wide ? size != sizeof(int64_t) : size > sizeof(int32_t))
            return error_set(conversion->error, "its kernel's parameter %zu does not fit %s", i + 1,
                             argument->name);
    }
    return kernel->parameter_count == wanted ||
           error_set(conversion->error, "its kernel has %s parameters than the task has arguments",
                     kernel->parameter_count < wanted ? "fewer" : "more");
}

/* With the names that the CUDA kernel has for its parameters and its dynamic shared memory. */
static void copy_token(Conversion *conversion, Text token) {
    for (size_t i = 0; i < conversion->kernel->parameter_count; i++) {
        if (text_is(token, conversion->kernel->parameters[i]->name)) {
            buffer_format(conversion->assembly, "original_param_%zu", i);
            return;
        }
    }
    buffer_append(conversion->assembly,
                  text_equals(token, conversion->dynamic_shared) ? text_of("dynamic_shared") : token);
}

/* Copies the rest, less the source lines, whose files the new module lacks. */
static void copy_tokens(Conversion *conversion, PtxTokens *tokens) {
    bool is_in_location = false;
    while (tokens->kind != PTX_TOKEN_END) {
        size_t gap = (size_t)(tokens->text.data - tokens->previous_end);
        bool starts_line = memchr(tokens->previous_end, '\n', gap) != NULL;
        is_in_location = ptx_at(tokens, ".loc") || (is_in_location && !starts_line);
        Text token = ptx_take(tokens);
        if (is_in_location)
            continue;
        buffer_append_string(conversion->assembly, starts_line ? "\n" : gap > 0 ? " " : "");
        copy_token(conversion, token);
    }
}

/* The module's variables move into the kernel, where they have no linkage. */
static void copy_variables(Conversion *conversion) {
    const PtxModule *module = conversion->module;
    for (size_t i = 0; i < module->variable_count; i++) {
        const PtxVariable *variable = module->variables[i];
        if (variable->is_extern && variable->space == PTX_SHARED) {
            conversion->dynamic_shared = text_of(variable->name);
        } else if (i == 0 || variable->text.data != module->variables[i - 1]->text.data) {
            PtxTokens tokens = ptx_tokens_of(variable->text, conversion->error);
            if (ptx_at(&tokens, ".visible") || ptx_at(&tokens, ".weak") || ptx_at(&tokens, ".common"))
                ptx_take(&tokens);
            copy_tokens(conversion, &tokens);
            buffer_append_char(conversion->assembly, '\n');
        }
    }
}

/* What stands between the kernel's braces. */
static void copy_body(Conversion *conversion) {
    Text definition = conversion->kernel->text;
    PtxTokens tokens = ptx_tokens_of(text_slice(definition, 0, definition.size - 1), conversion->error);
    while (tokens.kind != PTX_TOKEN_END && !ptx_accept(&tokens, "{"))
        ptx_take(&tokens);
    copy_tokens(conversion, &tokens);
}

/* From `.reqntid` or `.maxntid`, as the arguments of a dim3. NULL without either. */
static const char *stated_block(const Conversion *conversion) {
    const PtxFunction *kernel = conversion->kernel;
    const uint32_t *threads = kernel->required_threads[0] ? kernel->required_threads : kernel->max_threads;
    return threads[0] ? arena_format(conversion->arena, "%u, %u, %u", threads[0], threads[1] ? threads[1] : 1,
                                     threads[2] ? threads[2] : 1)
                      : NULL;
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
                           : is_widened(conversion, i) ? "long long"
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

static bool convert(Conversion *conversion, Text *cuda) {
    const Task *task = conversion->task;
    conversion->module = ptx_parse(conversion->arena, task->reference_ptx, conversion->error);
    if (conversion->module == NULL || !find_kernel(conversion) || !check_parameters(conversion))
        return false;
    const char *grid = read_extent(conversion, json_object_get(task->launch, "grid"), NULL);
    const char *block =
        read_extent(conversion, json_object_get(task->launch, "block"), stated_block(conversion));
    const char *shared_bytes = read_extent(conversion, json_object_get(task->launch, "shared_bytes"), "0");
    if (!grid || !block || !shared_bytes)
        return error_set(conversion->error,
                         "\"launch\" needs \"%s\": a number, an expression over the sizes, or up to three",
                         !grid    ? "grid"
                         : !block ? "block"
                                  : "shared_bytes");
    copy_variables(conversion);
    copy_body(conversion);
    const TemplateSlot slots[] = {{"parameters", task_parameters(conversion->arena, task, false)},
                                  {"kernel_parameters", kernel_parameters(conversion)},
                                  {"restorations", restorations(conversion)},
                                  {"names", task_argument_names(conversion->arena, task)},
                                  {"assembly", buffer_text(conversion->assembly).data},
                                  {"grid", grid},
                                  {"block", block},
                                  {"shared_bytes", shared_bytes},
                                  {0}};
    *cuda = template_fill(conversion->arena, "ptx_reference.cu.in", slots);
    return true;
}

bool ptx_reference_expand(Arena *arena, const Task *task, Text source, Text *expanded, Error *error) {
    *expanded = source;
    if (task->reference_ptx.size == 0 || !text_starts_with(source, PTX_REFERENCE_INCLUDE))
        return true;
    SCOPED_ARENA(scratch);
    SCOPED_BUFFER(assembly);
    Conversion conversion = {.arena = &scratch, .task = task, .assembly = &assembly, .error = error};
    Text cuda, rest = text_slice(source, strlen(PTX_REFERENCE_INCLUDE), source.size);
    if (!convert(&conversion, &cuda))
        return error_prefix(error, "the reference in PTX");
    *expanded = text_of(arena_format(arena, "%.*s%.*s", TEXT_ARGS(cuda), TEXT_ARGS(rest)));
    return true;
}
