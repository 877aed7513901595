/* What torch.utils.cpp_extension builds, and calls into it. A file whose extension cannot be built usually
 * falls back on PyTorch in silence, so the faults of the build that no compile of the CUDA would show are
 * found here. */
#include "validator/source/python/follower.h"

#include "validator/source/entry/writer.h"

enum {
    MOST_LOADS = 4,
    MOST_OPTIONS = 32,
    LONGEST_SOURCE = 1 << 20
};

/* The positions of load_inline's parameters. */
enum {
    CPP_SOURCES = 1,
    CUDA_SOURCES = 2
};

/* One string, or several on lines of their own. False when one is unknown. */
static bool join_sources(Follower *follower, const Value *sources, Text *joined) {
    SCOPED_BUFFER(text);
    bool is_list = sources && sources->type == VALUE_SEQUENCE;
    size_t count = is_list ? sources->count : sources && sources->type != VALUE_NONE;
    for (size_t i = 0; i < count; i++) {
        const Value *source = is_list ? &sources->items[i] : sources;
        if (source->type != VALUE_STRING || text.size + source->text.size > LONGEST_SOURCE)
            return false;
        buffer_append_string(&text, i > 0 ? "\n" : "");
        buffer_append(&text, source->text);
    }
    *joined = arena_text(follower->arena, buffer_text(&text));
    return true;
}

static void take_options(Follower *follower, Extension *extension, const Value *flags) {
    bool are_known = flags == NULL || flags->type == VALUE_NONE || flags->type == VALUE_SEQUENCE;
    for (size_t i = 0; flags && flags->type == VALUE_SEQUENCE && i < flags->count && i < MOST_OPTIONS; i++) {
        if (flags->items[i].type == VALUE_STRING)
            *ARENA_PUSH(follower->arena, extension->options, extension->option_count) =
                flags->items[i].text.data;
    }
    if (!are_known)
        lose_track(follower, "has compiler options that kassay cannot know");
}

static void set_fault(Extension *extension, const char *fault, const char *hint) {
    if (extension->fault == NULL) {
        extension->fault = fault;
        extension->fault_hint = hint;
    }
}

/* Whether C++ might see the name: anything but a plain absence gets the benefit of the doubt. */
static bool might_declare(const Outline *cpp, Text name) {
    const Code *code = &cpp->code;
    for (size_t i = 0; i < code->directive_count; i++)
        if (directive_header(&code->directives[i]).size > 0 &&
            code->directives[i].tokens[2].text.data[0] == '"')
            return true;
    return names_find(&cpp->declared, name) || code->macros.count > 0 ||
           code_has(code, (Span){0, code->count}, "using");
}

static void export_functions(Follower *follower, Extension *extension, const Value *functions) {
    bool is_list = functions->type == VALUE_SEQUENCE;
    for (size_t i = 0; i < (is_list ? functions->count : 1) && i < MOST_OPTIONS; i++) {
        const Value *name = is_list ? &functions->items[i] : functions;
        if (name->type == VALUE_STRING)
            *ARENA_PUSH(follower->arena, extension->exports.items, extension->exports.count) =
                (Export){.name = name->text, .function = name->text};
    }
    extension->exports.module_count++;
}

/* The module is defined once: by `functions`, or by a PYBIND11_MODULE in either source. */
static void find_exports(Follower *follower, Extension *extension, const Outline *cpp, const Outline *cuda,
                         const Value *functions) {
    Exports in_cuda = exports_of(follower->arena, &cuda->code);
    extension->exports = exports_of(follower->arena, &cpp->code);
    if (functions && functions->type != VALUE_NONE)
        export_functions(follower, extension, functions);
    for (size_t i = 0; i < extension->exports.count; i++) {
        Text name = extension->exports.items[i].function;
        if (name.size > 0 && !extension->exports.items[i].is_qualified && !might_declare(cpp, name))
            set_fault(extension,
                      arena_format(follower->arena, "it exports %.*s, which cpp_sources does not declare",
                                   TEXT_ARGS(name)),
                      "Declare each exported function in cpp_sources, under the name that it has in the CUDA "
                      "source.");
    }
    size_t module_count = extension->exports.module_count + in_cuda.module_count;
    if (extension->exports.module_count == 0)
        extension->exports = in_cuda;
    extension->exports.module_count = module_count;
    if (module_count > 1)
        set_fault(extension, "its module is defined twice",
                  "Give load_inline `functions`, or write one PYBIND11_MODULE, but not both.");
    if (code_has(&cpp->code, (Span){0, cpp->code.count}, "<<<"))
        set_fault(extension, "cpp_sources launches a kernel, and nvcc does not compile it",
                  "Move the kernels and their launches to cuda_sources.");
}

static bool have_same_parameters(Follower *follower, const Outline *cpp, const Item *prototype,
                                 const Outline *cuda, const Item *function) {
    Parameters declared = parameters_of(follower->arena, &cpp->code, prototype);
    Parameters defined = parameters_of(follower->arena, &cuda->code, function);
    for (size_t i = 0; i < declared.count && declared.count == defined.count; i++) {
        const Parameter *left = &declared.items[i];
        const Parameter *right = &defined.items[i];
        if (!text_equals(left->type_name, right->type_name) || left->is_reference != right->is_reference)
            return false;
    }
    return declared.count == defined.count;
}

/* The two sources are compiled as one, and the C++ is needed only when it has functions of its own. */
static bool needs_cpp(Follower *follower, const Outline *cpp, const Outline *cuda) {
    bool has_functions = false;
    for (size_t i = 0; i < cpp->count; i++) {
        const Item *item = &cpp->items[i];
        const size_t *twin = names_find(&cuda->defined, item->name);
        if (text_is(item->name, "PYBIND11_MODULE"))
            continue;
        has_functions |= item_is_function(item);
        if (twin == NULL || *twin == 0 || !item_is_function(&cuda->items[*twin - 1]))
            continue;
        if (item->kind != ITEM_PROTOTYPE ||
            !have_same_parameters(follower, cpp, item, cuda, &cuda->items[*twin - 1]))
            lose_track(follower, "builds C++ and CUDA sources that disagree about a function");
    }
    return has_functions;
}

static bool build_inline(Follower *follower, Extension *extension, const Arguments *arguments) {
    const Value *cpp_sources = arguments_find(arguments, CPP_SOURCES, "cpp_sources");
    Text cpp_text, cuda_text;
    if (!join_sources(follower, cpp_sources, &cpp_text) ||
        !join_sources(follower, arguments_find(arguments, CUDA_SOURCES, "cuda_sources"), &cuda_text))
        return false;
    Outline cpp = outline_source(follower->arena, cpp_text);
    Outline cuda = outline_source(follower->arena, cuda_text);
    const Value *functions = arguments_find(arguments, SIZE_MAX, "functions");
    if (functions && functions->type == VALUE_UNKNOWN)
        return false;
    if (cpp_sources == NULL)
        set_fault(extension, "load_inline is not given cpp_sources",
                  "Pass cpp_sources, with the declarations of the exported functions.");
    find_exports(follower, extension, &cpp, &cuda, functions);
    if (extension->exports.module_count == 0 && !arguments_find(arguments, SIZE_MAX, "is_python_module") &&
        arguments->positional_count <= CUDA_SOURCES + 1)
        set_fault(extension, "it defines no module",
                  "Give load_inline `functions`, or write a PYBIND11_MODULE.");
    extension->source = cuda_text;
    extension->outline = cuda;
    if (needs_cpp(follower, &cpp, &cuda)) {
        extension->source =
            text_of(arena_format(follower->arena, "%.*s\n%.*s", TEXT_ARGS(cuda_text), TEXT_ARGS(cpp_text)));
        extension->outline = outline_source(follower->arena, extension->source);
    }
    return true;
}

Value load_extension(Follower *follower, const Arguments *arguments, bool is_inline) {
    Extension *extension = ARENA_NEW(follower->arena, Extension);
    bool is_known =
        ++follower->load_count <= MOST_LOADS &&
        (is_inline ? build_inline(follower, extension, arguments) : follower->given_source.size > 0);
    if (!is_known) {
        follower->has_unknown_strings |= is_inline;
        follower->may_miss_calls = true;
        return lose_track(follower, "builds sources that kassay cannot put together");
    }
    if (!is_inline) {
        extension->source = follower->given_source;
        extension->outline = outline_source(follower->arena, extension->source);
        extension->exports = exports_of(follower->arena, &extension->outline.code);
    }
    take_options(follower, extension, arguments_find(arguments, SIZE_MAX, "extra_cuda_cflags"));
    follower->loaded = extension;
    if (extension->fault == NULL)
        return (Value){.type = VALUE_EXTENSION, .extension = extension};
    follower->flow = FLOW_RAISE;
    return (Value){0};
}

/* pybind11 converts an integer to a float, and little else. */
static const char *argument_as_code(Follower *follower, const Parameter *parameter, Value value) {
    bool is_whole = value.type == VALUE_INTEGER || value.type == VALUE_SIZE;
    switch (parameter->kind) {
    case PARAMETER_TENSOR:
        return value.type == VALUE_TENSOR ? value_as_code(follower, value) : NULL;
    case PARAMETER_OPTIONAL:
        return value.type == VALUE_NONE ? "{}" : value_as_code(follower, value);
    case PARAMETER_INTEGER:
        return is_whole ? value_as_code(follower, value) : NULL;
    case PARAMETER_REAL:
    case PARAMETER_NUMBER:
        return is_whole || value.type == VALUE_REAL ? value_as_code(follower, value) : NULL;
    default:
        return value.type == VALUE_SEQUENCE ? value_as_code(follower, value) : NULL;
    }
}

static const Item *exported_function(const Extension *extension, Text name) {
    for (size_t i = 0; i < extension->exports.count; i++)
        if (text_equals(extension->exports.items[i].name, name))
            return outline_find(&extension->outline, ITEM_HOST_FUNCTION,
                                extension->exports.items[i].function);
    return NULL;
}

static Value write_call(Follower *follower, const Code *code, const Item *function, const char *arguments) {
    bool returns_tensors = code_has(code, function->head, "Tensor");
    ValueType type = !returns_tensors                      ? VALUE_NONE
                     : code_has(code, function->head, "<") ? VALUE_TENSORS
                                                           : VALUE_TENSOR;
    Value call = code_value(follower, type, "%s(%s)", spell_function(follower->arena, function), arguments);
    call.is_tuple = code_has(code, function->head, "tuple pair");
    if (call.type != VALUE_NONE || follower->doubt > 0)
        return name_result(follower, call);
    buffer_format(&follower->statements, "%s;\n", call.text.data);
    return (Value){0};
}

Value call_extension(Follower *follower, const Extension *extension, Text name, const Arguments *arguments) {
    if (follower->forward_calls == 0)
        return (Value){0};
    if (follower->called && !text_equals(follower->called->source, extension->source))
        lose_track(follower, "calls a second extension");
    follower->called = extension;
    follower->steps += extension->outline.count / 16;
    const Item *function = exported_function(extension, name);
    if (function == NULL)
        return lose_track(follower, "calls a function that kassay cannot find in the extension");
    follower->called_function = function->name;
    Parameters parameters = parameters_of(follower->arena, &extension->outline.code, function);
    if (parameters.count != arguments->count || arguments->positional_count != arguments->count)
        return lose_track(follower, "does not pass the extension each of its arguments in order");
    SCOPED_BUFFER(list);
    for (size_t i = 0; i < parameters.count; i++) {
        const char *code = argument_as_code(follower, &parameters.items[i], arguments->items[i]);
        if (code == NULL)
            return lose_track(follower,
                              "passes the extension a weight, or another value that kassay cannot know");
        buffer_format(&list, "%s%s", i > 0 ? ", " : "", code);
    }
    return write_call(follower, &extension->outline.code, function, buffer_text(&list).data);
}
