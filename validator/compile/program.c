#include "validator/compile/program.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"
#include "validator/compile/diagnostics.h"
#include "validator/compile/headers.h"
#include "validator/ptx/ptx.h"

/* NVRTC looks for an #include "..." beside the file that has it, so these lie in a folder that cannot exist.
 */
#define NOWHERE "/dev/null/"
#define SOURCE_PATH NOWHERE PTX_SOURCE_FILE
#define ENTRY_PATH NOWHERE ENTRY_FILE

enum {
    FEWEST_REGISTERS = 24,
    MOST_REGISTERS = 255
};

/* The value of an option given with one dash or two, "" when it has none, or NULL when it is not given. */
static const char *option_value(const Unit *unit, const char *name) {
    const char *value = NULL;
    size_t size = strlen(name);
    for (size_t i = 0; i < unit->option_count; i++) {
        const char *option = unit->options[i] + strspn(unit->options[i], "-");
        if (strncmp(option, name, size) == 0 && (option[size] == '\0' || option[size] == '='))
            value = option + size + (option[size] == '=');
    }
    return value;
}

int program_register_limit(const Unit *unit) {
    const char *value = option_value(unit, "maxrregcount");
    long limit = value ? strtol(value, NULL, 10) : 0;
    if (limit <= 0 || limit > MOST_REGISTERS)
        return 0;
    return limit < FEWEST_REGISTERS ? FEWEST_REGISTERS : (int)limit;
}

/* The response's options that NVRTC gets as they are, and that no precompiled header was made with. */
static Strings unusual_options(const Unit *unit, const Draft *draft) {
    Arena *arena = draft->arena;
    static const struct {
        const char *name, *value;
        bool is_fast_math;
    } allowed[] = {{"ftz", "true", true},
                   {"prec-div", "false", true},
                   {"prec-sqrt", "false", true},
                   {"fmad", "false", false}};
    bool has_fast_math = option_value(unit, "use_fast_math") != NULL;
    Strings options = {0};
    for (size_t i = 0; i < COUNT_OF(allowed); i++) {
        const char *value = option_value(unit, allowed[i].name);
        if (value && strcmp(value, allowed[i].value) == 0 && !(has_fast_math && allowed[i].is_fast_math))
            strings_add(arena, &options, arena_format(arena, "--%s=%s", allowed[i].name, value));
    }
    const char *standard = option_value(unit, "std");
    if (draft->needs_cxx20 || (standard && strcmp(standard, "c++20") == 0))
        strings_add(arena, &options, "--std=c++20");
    return options;
}

static bool undefines(const Unit *unit, const char *name) {
    for (size_t i = 0; i < unit->option_count; i++)
        if (strncmp(unit->options[i], "-U", 2) == 0 && strcmp(unit->options[i] + 2, name) == 0)
            return true;
    return false;
}

static bool is_plain(const char *option) {
    return patterns_match(headers_table("plain_options"), option);
}

const char *program_unknown_option(const Unit *unit) {
    for (size_t i = 0; unit->is_inline && i < unit->option_count; i++)
        if (!is_plain(unit->options[i]))
            return unit->options[i];
    return NULL;
}

Strings program_nvcc_options(Arena *arena, const Unit *unit) {
    Strings options = {0};
    const json_t *definitions = headers_table("extension_definitions");
    for (size_t i = 0; unit->is_extension && i < json_array_size(definitions); i++)
        strings_add(arena, &options,
                    arena_format(arena, "-D%s", json_string_value(json_array_get(definitions, i))));
    if (option_value(unit, "std") == NULL)
        strings_add(arena, &options, "-std=c++17");
    for (size_t i = 0; i < unit->option_count; i++)
        if (unit->is_inline || is_plain(unit->options[i]))
            strings_add(arena, &options, unit->options[i]);
    return options;
}

/* Whether a macro of this name may change what the toolkit's headers declare. */
static bool configures_headers(Text name) {
    static const char *const prefixes[] = {"__CUDA_NO_", "CUDA_NO_", "_CG_", "CUB_", "CCCL_", "LIBCUDACXX_"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (text_starts_with(name, prefixes[i]))
            return true;
    return false;
}

static bool may_include_early(const Unit *unit, const Draft *draft) {
    for (size_t i = 0; i < unit->option_count; i++)
        if (configures_headers(text_slice(text_of(unit->options[i]), 2, SIZE_MAX)))
            return false;
    for (size_t i = 2; i < draft->tokens.count; i++) {
        const Token *token = &draft->tokens.items[i];
        if (starts_directive(token - 2, "define") && configures_headers(token->text))
            return false;
    }
    return true;
}

static bool includes_any(const Draft *draft, const json_t *patterns) {
    for (size_t i = 0; i < draft->includes.count; i++)
        if (patterns_match(patterns, draft->includes.items[i]))
            return true;
    return false;
}

unsigned program_bundle(const Unit *unit, const Draft *draft) {
    const json_t *definitions = headers_table("extension_definitions"),
                 *headers = headers_table("precompiled");
    for (size_t i = 0; unit->is_extension && i < json_array_size(definitions); i++)
        if (undefines(unit, json_string_value(json_array_get(definitions, i))))
            return 0;
    if (unusual_options(unit, draft).count > 0)
        return 0;

    unsigned bundle = BUNDLE_PRELUDE | (unit->is_extension ? BUNDLE_EXTENSION : 0) |
                      (option_value(unit, "use_fast_math") ? BUNDLE_FAST_MATH : 0);
    if (!may_include_early(unit, draft))
        return bundle;
    for (size_t bit = 0; bit < json_array_size(headers); bit++)
        if (includes_any(draft, json_array_get(headers, bit)))
            bundle |= BUNDLE_FIRST_HEADER << bit;
    /* An extension has the first two headers anyway. */
    return unit->is_extension ? bundle & ~(3U * BUNDLE_FIRST_HEADER) : bundle;
}

bool program_is_bundle(unsigned bundle) {
    return bundle & BUNDLE_PRELUDE && bundle < (unsigned)BUNDLE_FIRST_HEADER
                                                   << json_array_size(headers_table("precompiled"));
}

static void write_bundle(Buffer *text, const Unit *unit, unsigned bundle) {
    const json_t *definitions = headers_table("extension_definitions"),
                 *headers = headers_table("precompiled");
    for (size_t i = 0; unit->is_extension && i < json_array_size(definitions); i++) {
        const char *name = json_string_value(json_array_get(definitions, i));
        if (!undefines(unit, name))
            buffer_format(text, "#define %s 1\n", name);
    }
    buffer_append_string(text, "#include <kassay_prelude.h>\n");
    if (unit->is_extension)
        buffer_append_string(text, "#include <kassay_extension.h>\n");
    for (size_t bit = 0; bit < json_array_size(headers); bit++)
        if (bundle & BUNDLE_FIRST_HEADER << bit)
            buffer_format(text, "#include <%s>\n",
                          json_string_value(json_array_get(json_array_get(headers, bit), 0)));
    buffer_append_string(text, "#pragma nv_hdrstop\n");
}

/* A false match only costs the time to parse the header. */
static bool may_use_header(const Draft *draft, const char *header) {
    const json_t *names = json_object_get(headers_table("declared_by"), header);
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *pattern = json_string_value(json_array_get(names, i));
        const char *start = arena_string(draft->arena, (Text){pattern, strcspn(pattern, "*")});
        if (text_find(draft->source, 0, start) < draft->source.size)
            return true;
    }
    return false;
}

void program_write_implied_headers(Buffer *text, const Unit *unit, const Draft *draft) {
    const char *header;
    json_t *bringers;
    json_object_foreach((json_t *)headers_table("implied"), header, bringers) {
        bool is_brought_in = includes_any(draft, bringers) ||
                             (unit->is_extension && patterns_match(bringers, "torch/extension.h"));
        if (is_brought_in && may_use_header(draft, header))
            buffer_format(text, "#include <%s>\n", header);
    }
}

/* The stand-ins use plain names, such as T and size, so they must come before the source's macros. */
static void write_stand_ins(Buffer *text, const Draft *draft) {
    for (size_t i = 0; i < draft->includes.count; i++) {
        const char *stand_in = headers_stand_in(draft->arena, draft->includes.items[i]);
        if (stand_in)
            buffer_format(text, "#include <%s>\n", stand_in);
    }
}

/* -DNAME, -DNAME=VALUE and -UNAME. Anything that could spill over its line is ignored. */
static void write_definitions(Buffer *text, const Unit *unit) {
    for (size_t i = 0; i < unit->option_count; i++) {
        const char *option = unit->options[i];
        if (option[0] != '-' || (option[1] != 'D' && option[1] != 'U') || strpbrk(option, "\n\r\\") ||
            strstr(option, "/*"))
            continue;
        const char *name = option + 2, *after = name;
        while (isalnum((unsigned char)*after) || *after == '_')
            after++;
        if (after == name || isdigit((unsigned char)*name) || (*after != '\0' && *after != '='))
            continue;
        buffer_format(text, "#undef %.*s\n", (int)(after - name), name);
        if (option[1] == 'D')
            buffer_format(text, "#define %.*s %s\n", (int)(after - name), name, *after ? after + 1 : "1");
    }
}

/* NVRTC always declares printf and assert; nvcc wants their headers. */
static bool lacks_stdio(const Unit *unit, const Draft *draft) {
    for (size_t i = 0; i < draft->includes.count; i++)
        if (!patterns_match(headers_table("bare"), draft->includes.items[i]))
            return false;
    for (size_t i = 1; i < draft->tokens.count; i++) {
        const Token *token = &draft->tokens.items[i];
        bool is_computed_include =
            token->kind != TOKEN_HEADER_NAME && i > 1 && starts_directive(token - 2, "include");
        if (is_computed_include || (token_is(token, "printf") && token_is(token - 1, "int")))
            return false;
    }
    return !unit->is_extension;
}

static void write_entry(Buffer *text, const Unit *unit, const Draft *draft) {
    if (draft->dynamic_global_count == 0 || unit->entry.size == 0) {
        buffer_append_string(text, "#include <" ENTRY_PATH ">\n");
        return;
    }
    buffer_append_string(text, "#define __kassay_entry __kassay_inner_entry\n#include <" ENTRY_PATH
                               ">\n#undef __kassay_entry\n");
    buffer_append_string(text, "__KASSAY_ENTRY_AFTER_GLOBALS(0");
    for (int i = 1; i < draft->dynamic_global_count; i++)
        buffer_format(text, ", %d", i);
    buffer_append_string(text, ")\n");
}

static Strings options_for(const Unit *unit, const Draft *draft, const Target *target) {
    Arena *arena = draft->arena;
    /* The diagnostics are about unused names, and narrowing in braces, at which nvcc only warns.
     * -ewp allows launches and undefined functions, as -rdc does, but optimises as a whole program, as nvcc
     * does. Without a fixed seed, the two passes over a source could name a kernel differently.
     * arm64's NVRTC would make char unsigned, and a verdict depend on the host. */
    static const char *const fixed[] = {"-default-device",
                                        "-ewp",
                                        "-lineinfo",
                                        "--device-int128",
                                        "--no-cache",
                                        "--pch-messages=false",
                                        "-frandom-seed=1",
                                        "-Xcudafe=--signed_chars",
                                        "--modify-stack-limit=false",
                                        "-diag-suppress=177,550,2361"};
    Strings options = unusual_options(unit, draft);
    for (size_t i = 0; i < COUNT_OF(fixed); i++)
        strings_add(arena, &options, fixed[i]);
    if (option_value(unit, "use_fast_math"))
        strings_add(arena, &options, "--use_fast_math");
    strings_add(arena, &options, arena_format(arena, "-arch=compute_%s", target->name + strlen("sm_")));
    return options;
}

NvrtcInput program_input(const ToolkitHeaders *toolkit, const Unit *unit, Draft *draft, const Target *target,
                         unsigned bundle) {
    Arena *arena = draft->arena;
    SCOPED_BUFFER(text);
    write_bundle(&text, unit, bundle);
    write_stand_ins(&text, draft);
    program_write_implied_headers(&text, unit, draft);
    if (lacks_stdio(unit, draft))
        buffer_append_string(&text, "#undef assert\n#define printf " HIDDEN_PREFIX "printf\n");
    write_definitions(&text, unit);
    buffer_append_string(&text, "#include <" SOURCE_PATH ">\n");
    write_entry(&text, unit, draft);

    NvrtcInput input = {.name = NOWHERE "unit.cu",
                        .text = arena_string(arena, buffer_text(&text)),
                        .options = options_for(unit, draft, target)};
    headers_provide(arena, toolkit, &draft->includes, &input);
    nvrtc_input_add_header(arena, &input, SOURCE_PATH, draft_render(draft));
    nvrtc_input_add_header(arena, &input, ENTRY_PATH, arena_string(arena, unit->entry));
    return input;
}
