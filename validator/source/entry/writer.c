#include "validator/source/entry/writer.h"

#include <string.h>

#include "base/assets.h"

static const char template_path[] = "kernels/entries/entry.cuh";
static const char placeholder[] = "KASSAY_CALL;";

/* Words of the statements that we write, beside those of the files. */
static const char statement_words[] = "auto float dim3 unsigned std get make_tuple empty zeros";

static void undefine_clashes(Buffer *entry, const Code *code, Text ours, Names *undefined) {
    Tokens tokens = lex(undefined->arena, ours);
    for (size_t i = 0; i < tokens.count; i++) {
        Text word = tokens.items[i].text;
        if (names_find(&code->macros, word) && (*names_add(undefined, word))++ == 0)
            buffer_format(entry, "#undef %.*s\n", TEXT_ARGS(word));
    }
}

static void undefine_all_clashes(Buffer *entry, const Code *code, Text template, Text more) {
    if (code->macros.count == 0)
        return;
    SCOPED_ARENA(scratch);
    Names undefined = {.arena = &scratch};
    undefine_clashes(entry, code, template, &undefined);
    undefine_clashes(entry, code, asset_text("kernels/include/kassay_entry.h"), &undefined);
    undefine_clashes(entry, code, more, &undefined);
}

/* See kernels/include/aten/bindings.h. Compilers differ on the line of a macro's call that spans several. */
static void list_slots(Buffer *entry, const Code *code) {
    buffer_append_string(entry, "#define KASSAY_SLOTS 0");
    bool is_in_call = false;
    for (const Token *token = code->tokens; token < code->tokens + code->count; token++) {
        bool starts_call = text_starts_with(token->text, "TORCH_LIBRARY");
        if (starts_call || (is_in_call && token->line != token[-1].line))
            buffer_format(entry, ", %d", token->line);
        is_in_call = starts_call || (is_in_call && !token_is(token, ")"));
    }
    buffer_append_string(entry, "\n");
}

Text write_entry_for_python(Arena *arena, const Code *code) {
    SCOPED_BUFFER(entry);
    Text template = asset_text("kernels/entries/python.cuh");
    undefine_all_clashes(&entry, code, template, asset_text("kernels/include/kassay_python.h"));
    list_slots(&entry, code);
    buffer_append(&entry, template);
    return arena_text(arena, buffer_text(&entry));
}

Text write_entry(Arena *arena, const Code *code, Text statements) {
    SCOPED_BUFFER(entry);
    Text template = asset_text(template_path);
    undefine_all_clashes(&entry, code, template, text_of(statement_words));
    size_t call = text_find(template, 0, placeholder);
    buffer_append(&entry, text_slice(template, 0, call));
    buffer_append(&entry, text_trim(statements));
    buffer_append(&entry, text_slice(template, call + strlen(placeholder), template.size));
    return arena_text(arena, buffer_text(&entry));
}

/* By names that need no header beyond the one that the type itself comes from. */
static const char *spell_element(ElementType type) {
    switch (type) {
    case ELEMENT_F16:
        return "__half";
    case ELEMENT_I8:
        return "signed char";
    case ELEMENT_U8:
        return "unsigned char";
    case ELEMENT_U32:
        return "unsigned";
    case ELEMENT_I64:
        return "long long";
    default:
        return element_cuda_name(type);
    }
}

static const char *spell_buffer(Arena *arena, size_t argument, const char *type) {
    return arena_format(arena, "KASSAY_BUFFER(%zu, %s)", argument, type);
}

const char *spell_task_argument(Arena *arena, const Task *task, size_t argument) {
    const TaskArgument *described = &task->arguments[argument];
    if (described->role == ARGUMENT_INPUT || described->role == ARGUMENT_OUTPUT)
        return spell_buffer(arena, argument, spell_element(described->type));
    if (described->role == ARGUMENT_SIZE || described->type == ELEMENT_I32)
        return arena_format(arena, "KASSAY_INTEGER(%zu)", argument);
    return arena_format(arena, "(%s)KASSAY_REAL(%zu)", spell_element(described->type), argument);
}

static const char *spell_expected(Arena *arena, const Task *task, size_t argument) {
    if (!task->marks_output)
        return spell_buffer(arena, argument, "Expected");
    const char *output = arena_format(arena, "__kassay_arguments[%zu]", argument);
    return arena_format(arena, "Answers(%s.address, %s.integer, %s.real)", output, output, output);
}

const char *spell_task_call(Arena *arena, const Task *task, const char *name) {
    bool is_reference = strcmp(name, "reference") == 0;
    SCOPED_BUFFER(list);
    for (size_t i = 0; i < task->argument_count; i++) {
        bool is_expected = is_reference && task->arguments[i].role == ARGUMENT_OUTPUT;
        buffer_append_string(&list, i > 0 ? ", " : "");
        buffer_append_string(&list, is_expected ? spell_expected(arena, task, i)
                                                : spell_task_argument(arena, task, i));
    }
    for (size_t i = 0; is_reference && i < task->view_count; i++) {
        const char *type = spell_element(task->arguments[task->views[i].output].type);
        buffer_format(&list, ", %s", spell_buffer(arena, task->argument_count + i, type));
    }
    return arena_format(arena, "::%s(%s);", name, buffer_text(&list).data);
}

const char *spell_task_size(Arena *arena, const Task *task, Text name) {
    for (size_t i = 0; i < task->argument_count; i++) {
        const TaskArgument *argument = &task->arguments[i];
        if (argument->role == ARGUMENT_SIZE && text_is(name, argument->expression))
            return spell_task_argument(arena, task, i);
        for (size_t axis = 0; axis < argument->rank; axis++)
            if (text_is(name, argument->shape[axis]))
                return arena_format(arena, "KASSAY_EXTENT(%zu, %zu)", i, axis);
    }
    return NULL;
}

const char *spell_tensor(Arena *arena, size_t argument) {
    return arena_format(arena, "__kassay_tensor%zu", argument);
}

void write_tensors(Buffer *statements, const Task *task, ArgumentRole role) {
    SCOPED_ARENA(scratch);
    for (size_t i = 0; i < task->argument_count; i++)
        if (task->arguments[i].role == role)
            buffer_format(statements, "auto %s = KASSAY_TENSOR(%zu);\n", spell_tensor(&scratch, i), i);
}

static const char *spell_pointer(Arena *arena, const Task *task, const Parameter *pointer, size_t argument) {
    bool has_own_spelling = pointee_fit(pointer, task->arguments[argument].type) != POINTEE_UNKNOWN ||
                            text_is(pointer->type_name, "void");
    return has_own_spelling ? spell_buffer(arena, argument, pointer->type)
                            : spell_task_argument(arena, task, argument);
}

const char *spell_link(Arena *arena, const Task *task, const Fit *fit, size_t parameter) {
    const Parameter *taker = &fit->parameters.items[parameter];
    size_t argument = fit->links[parameter].argument;
    switch (fit->links[parameter].takes) {
    case TAKES_ARGUMENT:
        if (taker->kind == PARAMETER_TENSOR || taker->kind == PARAMETER_OPTIONAL)
            return spell_tensor(arena, argument);
        if (taker->kind == PARAMETER_POINTER)
            return spell_pointer(arena, task, taker, argument);
        return spell_task_argument(arena, task, argument);
    case TAKES_ELEMENT_COUNT:
        return arena_format(arena, "(int)KASSAY_ELEMENTS(%zu)", argument);
    case TAKES_LAST_AXIS:
        return arena_format(arena, "%zu", task->arguments[argument].rank - 1);
    case TAKES_CONSTANT:
        return arena_format(arena, "%.17g", fit->links[parameter].constant);
    default:
        return "{}";
    }
}

const char *spell_arguments(Arena *arena, const Task *task, const Fit *fit) {
    SCOPED_BUFFER(list);
    for (size_t i = 0; i < fit->parameters.count && fit->links[i].takes != TAKES_DEFAULT; i++)
        buffer_format(&list, "%s%s", i > 0 ? ", " : "", spell_link(arena, task, fit, i));
    return arena_string(arena, buffer_text(&list));
}

static bool adds_into(Arena *arena, const Code *code, Span body, Text name) {
    const char *spelling = arena_string(arena, name);
    for (size_t i = body.first; i + 2 < body.end; i++) {
        Span target = {i + 2, i + 8 < body.end ? i + 8 : body.end};
        if (token_is_any(&code->tokens[i], "atomicAdd atomicInc") && code_has(code, target, spelling))
            return true;
    }
    return false;
}

const char *spell_clearing(Arena *arena, const Code *code, const Task *task, const Fit *kernel) {
    SCOPED_BUFFER(statements);
    for (size_t i = 0; i < kernel->parameters.count; i++) {
        size_t output = kernel->links[i].argument;
        if (kernel->links[i].takes == TAKES_ARGUMENT && task->arguments[output].role == ARGUMENT_OUTPUT &&
            adds_into(arena, code, kernel->function->body, kernel->parameters.items[i].name))
            buffer_format(&statements, "KASSAY_CLEAR(%zu, %zu);\n", output,
                          element_size(task->arguments[output].type));
    }
    return arena_string(arena, buffer_text(&statements));
}

const char *spell_function(Arena *arena, const Item *function) {
    return arena_format(arena, "::%s%.*s", function->scope, TEXT_ARGS(function->name));
}
