#include "validator/source/bare_extension.h"

#include "base/json.h"
#include "validator/source/entry/exports.h"
#include "validator/source/entry/parameters.h"
#include "validator/source/inline_build.h"

/* The one that is exported as `forward`, or else the last that is exported, or else the last of all that
 * takes tensors. */
static Export choose_function(Arena *arena, const Outline *outline, const Exports *exports) {
    for (size_t i = 0; i < exports->count; i++)
        if (text_is(exports->items[i].name, "forward") || i + 1 == exports->count)
            return exports->items[i];
    for (size_t i = outline->count; exports->module_count == 0 && i-- > 0;) {
        const Item *item = &outline->items[i];
        if (item->kind == ITEM_HOST_FUNCTION && parameters_of(arena, &outline->code, item).has_tensors)
            return (Export){.name = item->name, .function = item->name};
    }
    return (Export){0};
}

static json_t *describe_parameters(Arena *arena, const Outline *outline, Text function) {
    const Item *item = outline_find(outline, ITEM_HOST_FUNCTION, function);
    Parameters parameters = item ? parameters_of(arena, &outline->code, item) : (Parameters){0};
    json_t *list = json_array();
    for (const Parameter *parameter = parameters.items; parameter < parameters.items + parameters.count;
         parameter++) {
        bool is_tensor = parameter->kind == PARAMETER_TENSOR || parameter->kind == PARAMETER_OPTIONAL;
        json_array_append_new(list, json_pack("{s:o, s:b, s:b}", "name", json_from_text(parameter->name),
                                              "is_tensor", is_tensor, "has_default", parameter->has_default));
    }
    return list;
}

BareExtension read_bare_extension(Arena *arena, const Outline *outline, Findings *findings) {
    Exports exports = exports_of(arena, &outline->code);
    Export chosen = choose_function(arena, outline, &exports);
    if (chosen.name.size == 0) {
        findings_error(
            findings, "wrong_signature", 0,
            "Answer with Python that builds the kernels with load_inline, and calls them from ModelNew.",
            "the problem is PyTorch's, and the source has no function that takes tensors");
        return (BareExtension){0};
    }
    SCOPED_BUFFER(source);
    buffer_format(&source, "%.*s\n", TEXT_ARGS(outline->code.source));
    if (exports.module_count == 0)
        append_module(&source, (const char *[]){arena_string(arena, chosen.name)}, 1);
    return (BareExtension){
        arena_text(arena, buffer_text(&source)),
        json_pack("{s:o, s:o}", "function", json_from_text(chosen.name), "parameters",
                  describe_parameters(arena, outline, chosen.function)),
    };
}
