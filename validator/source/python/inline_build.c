#include "validator/source/python/inline_build.h"

#include "base/json.h"
#include "validator/source/check/api.h"
#include "validator/source/check/bulk.h"
#include "validator/source/entry/writer.h"
#include "validator/source/python/follower.h"

static Value value_of_json(Follower *follower, const json_t *json) {
    if (json_is_string(json))
        return string_value(follower, text_of(json_string_value(json)));
    if (!json_is_array(json))
        return (Value){.type = VALUE_NONE};
    Value list = sequence_value(follower, json_array_size(json));
    for (size_t i = 0; i < list.count; i++)
        list.items[i] = string_value(follower, text_of(json_string_value(json_array_get(json, i))));
    return list;
}

/* NULL when the sources are too large to put together. */
static const Extension *extension_of(Arena *arena, const json_t *request) {
    static const char *const keywords[] = {"cpp_sources", "cuda_sources", "functions", "extra_cuda_cflags"};
    Follower follower = {.arena = arena};
    Arguments arguments = {0};
    for (size_t i = 0; i < COUNT_OF(keywords); i++)
        arguments_add(&follower, &arguments, text_of(keywords[i]),
                      value_of_json(&follower, json_object_get(request, keywords[i])));
    load_extension(&follower, &arguments, true);
    return follower.loaded;
}

/* The module that load_inline writes for `functions`. */
static void append_module(Buffer *source, const json_t *functions) {
    if (!json_is_array(functions))
        return;
    buffer_append_string(source, "PYBIND11_MODULE(extension, load_inline_module) {\n");
    for (size_t i = 0; i < json_array_size(functions); i++) {
        Text name = text_of(json_string_value(json_array_get(functions, i)));
        buffer_format(source, "load_inline_module.def(\"%.*s\", %.*s);\n", TEXT_ARGS(name), TEXT_ARGS(name));
    }
    buffer_append_string(source, "}\n");
}

static int count_lines(Text text) {
    int count = 0;
    for (Text line; text_next_line(&text, &line);)
        count++;
    return count;
}

static bool report_faults(const Extension *extension, const json_t *request, Findings *findings) {
    if (extension == NULL)
        findings_unsupported(findings, GAP_LIMIT, 0, "Write a shorter source.", "the sources are too large");
    else if (!json_get_bool(request, "is_python_module", true))
        findings_unsupported(findings, GAP_FEATURE, 0, NULL,
                             "the extension registers operators with PyTorch");
    else if (extension->fault)
        findings_error(findings, "compile_error", 0, extension->fault_hint,
                       "PyTorch cannot build the extension: %s", extension->fault);
    return extension == NULL || findings_stop(findings);
}

InlineBuild read_inline_build(Arena *arena, const json_t *request, const Target *target, Findings *findings) {
    const Extension *extension = extension_of(arena, request);
    if (report_faults(extension, request, findings))
        return (InlineBuild){0};
    Text cuda = json_get_text(request, "cuda_sources");
    SCOPED_BUFFER(source);
    buffer_format(&source, "%.*s\n%.*s\n", TEXT_ARGS(cuda), TEXT_ARGS(json_get_text(request, "cpp_sources")));
    append_module(&source, json_object_get(request, "functions"));

    Outline outline = outline_source(arena, arena_text(arena, buffer_text(&source)));
    const Code *code = &outline.code;
    check_bulk(code, findings);
    check_api(&outline, target, findings);
    return (InlineBuild){
        .unit = {.source = code->source,
                 .entry = write_entry_for_python(arena, code),
                 .is_extension = true,
                 .options = extension->options,
                 .option_count = extension->option_count},
        .cuda_lines = count_lines(cuda),
        .uses_current_stream = code_has(code, (Span){0, code->count}, "getCurrentCUDAStream"),
    };
}
