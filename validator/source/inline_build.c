/* PyTorch compiles the two sources apart, and writes a module for `functions`. They are compiled as one here,
 * so the faults that only that way of building would show are looked for first. */
#include "validator/source/inline_build.h"

#include "validator/source/build_flags.h"
#include "validator/source/check/api.h"
#include "validator/source/check/bulk.h"
#include "validator/source/entry/exports.h"
#include "validator/source/entry/writer.h"

enum {
    LONGEST_SOURCES = 2 << 20
};

const Field inline_request_fields[] = {
    {FIELD(InlineRequest, name)},
    {FIELD(InlineRequest, cpp_sources)},
    {FIELD(InlineRequest, cuda_sources)},
    {FIELD(InlineRequest, has_functions)},
    {FIELD(InlineRequest, is_python_module)},
    {FIELD_LIST(InlineRequest, functions, function_count)},
    {FIELD_LIST(InlineRequest, extra_cflags, cflag_count)},
    {FIELD_LIST(InlineRequest, extra_cuda_cflags, cuda_cflag_count)},
    {FIELD_LIST(InlineRequest, extra_ldflags, ldflag_count)},
    {0},
};

static void refuse(Findings *findings, const char *fault, const char *hint) {
    if (!findings_first_error(findings))
        findings_error(findings, "compile_error", 0, hint, "PyTorch cannot build the extension: %s", fault);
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

/* The module is defined once: by `functions`, or by a PYBIND11_MODULE in either source. */
static void check_module(Arena *arena, const InlineRequest *request, const Outline *cpp, const Outline *cuda,
                         Findings *findings) {
    Exports exports = exports_of(arena, &cpp->code);
    for (size_t i = 0; i < request->function_count; i++) {
        Text name = text_of(request->functions[i]);
        bool is_qualified = text_find(name, 0, "::") < name.size;
        *ARENA_PUSH(arena, exports.items, exports.count) = (Export){name, name, is_qualified};
    }
    for (const Export *item = exports.items; item < exports.items + exports.count; item++)
        if (item->function.size > 0 && !item->is_qualified && !might_declare(cpp, item->function))
            refuse(findings,
                   arena_format(arena, "it exports %.*s, which cpp_sources does not declare",
                                TEXT_ARGS(item->function)),
                   "Declare each exported function in cpp_sources, under the name that it has in the CUDA "
                   "source.");
    size_t modules =
        request->has_functions + exports.module_count + exports_of(arena, &cuda->code).module_count;
    if (modules > 1)
        refuse(findings, "its module is defined twice",
               "Give load_inline `functions`, or write one PYBIND11_MODULE, but not both.");
    if (code_has(&cpp->code, (Span){0, cpp->code.count}, "<<<"))
        refuse(findings, "cpp_sources launches a kernel, and nvcc does not compile it",
               "Move the kernels and their launches to cuda_sources.");
    if (modules == 0 && request->is_python_module)
        refuse(findings, "it defines no module", "Give load_inline `functions`, or write a PYBIND11_MODULE.");
}

void append_module(Buffer *source, const char *const *functions, size_t count) {
    buffer_append_string(source, "PYBIND11_MODULE(TORCH_EXTENSION_NAME, load_inline_module) {\n");
    for (size_t i = 0; i < count; i++)
        buffer_format(source, "load_inline_module.def(\"%s\", %s);\n", functions[i], functions[i]);
    buffer_append_string(source, "}\n");
}

static int count_lines(Text text) {
    int count = 0;
    for (Text line; text_next_line(&text, &line);)
        count++;
    return count;
}

static void check_request(Arena *arena, const InlineRequest *request, Findings *findings) {
    Text cuda = text_of(request->cuda_sources), cpp = text_of(request->cpp_sources);
    if (cuda.size + cpp.size > LONGEST_SOURCES) {
        findings_unsupported(findings, GAP_LIMIT, 0, "Write a shorter source.", "the sources are too large");
    } else {
        Outline cpp_outline = outline_source(arena, cpp), cuda_outline = outline_source(arena, cuda);
        check_module(arena, request, &cpp_outline, &cuda_outline, findings);
    }
}

InlineBuild read_inline_build(Arena *arena, const InlineRequest *request, const Target *target,
                              Findings *findings) {
    check_request(arena, request, findings);
    if (findings_stop(findings))
        return (InlineBuild){0};
    SCOPED_BUFFER(source);
    buffer_format(&source, "%s\n%s\n", request->cuda_sources, request->cpp_sources);
    if (request->has_functions)
        append_module(&source, request->functions, request->function_count);

    Outline outline = outline_source(arena, arena_text(arena, buffer_text(&source)));
    const Code *code = &outline.code;
    check_bulk(code, findings);
    check_api(&outline, target, findings);
    InlineBuild build = {
        .unit = {code->source, write_entry_for_python(arena, code), .is_extension = true, .is_inline = true},
        .cuda_lines = count_lines(text_of(request->cuda_sources)),
        .uses_current_stream = code_has(code, (Span){0, code->count}, "getCurrentCUDAStream"),
    };
    read_build_flags(arena, request, target, &build, findings);
    return build;
}
