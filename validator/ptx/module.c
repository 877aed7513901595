/* A module's directives and its functions' headers. */
#include "validator/ptx/parser.h"

/* ("(" (parameter ("," parameter)*)? ")")? */
static void read_parameters(PtxParser *parser, PtxVariable ***parameters, size_t *count) {
    PtxTokens *tokens = &parser->tokens;
    if (!ptx_accept(tokens, "("))
        return;
    for (bool more = !ptx_at(tokens, ")"); more; more = ptx_accept(tokens, ","))
        *ARENA_PUSH(parser->arena, *parameters, *count) = ptx_read_parameter(parser);
    ptx_expect(tokens, ")");
}

/* A directive such as .maxntid, and its numbers. */
static void read_tuning(PtxParser *parser, PtxFunction *function) {
    PtxTokens *tokens = &parser->tokens;
    Text directive = ptx_take(tokens);
    if (text_is(directive, ".pragma")) {
        ptx_skip_statement(parser);
        return;
    }
    uint32_t ignored[3];
    uint32_t *sizes = text_is(directive, ".maxntid")             ? function->max_threads
                      : text_is(directive, ".reqntid")           ? function->required_threads
                      : text_is(directive, ".reqnctapercluster") ? function->required_cluster
                                                                 : ignored;
    for (int axis = 0; axis < 3; axis++) {
        bool is_given = axis == 0 ? tokens->kind == PTX_TOKEN_NUMBER : ptx_accept(tokens, ",");
        sizes[axis] = is_given ? (uint32_t)ptx_read_integer(parser) : 1;
    }
}

static PtxFunction *function_named(PtxParser *parser, Text name) {
    const PtxSymbol *earlier = table_get(&parser->symbols, PTX_MODULE_SCOPE, name);
    if (earlier && earlier->function)
        return earlier->function;
    PtxModule *module = parser->module;
    PtxFunction *function = ARENA_NEW(parser->arena, PtxFunction);
    function->name = arena_string(parser->arena, name);
    function->index = module->function_count;
    *ARENA_PUSH(parser->arena, module->functions, module->function_count) = function;
    PtxSymbol *symbol = ARENA_NEW(parser->scratch, PtxSymbol);
    *symbol = (PtxSymbol){.kind = PTX_SYMBOL_FUNCTION, .function = function};
    table_set(&parser->symbols, PTX_MODULE_SCOPE, name, symbol);
    return function;
}

/* The latest declaration describes a function until its definition does. */
static void adopt(PtxFunction *function, PtxFunction *draft) {
    draft->name = function->name;
    draft->index = function->index;
    *function = *draft;
    for (size_t i = 0; i < function->variable_count; i++)
        function->variables[i]->owner = function;
}

/* (".entry" | ".func") results? name parameters? tuning* (";" | body) */
static void read_function(PtxParser *parser, const char *start) {
    PtxTokens *tokens = &parser->tokens;
    PtxFunction draft = {.is_kernel = text_is(ptx_take(tokens), ".entry")};
    PtxBody body = {.function = &draft};
    body.symbols.arena = body.ranges.arena = body.labels.arena = &body.scratch;
    parser->body = &body;
    ptx_open_scope(&body);

    read_parameters(parser, &draft.results, &draft.result_count);
    PtxFunction *function = function_named(parser, ptx_take_kind(tokens, PTX_TOKEN_WORD));
    read_parameters(parser, &draft.parameters, &draft.parameter_count);
    draft.header = (Text){start, (size_t)(tokens->previous_end - start)};
    while (tokens->kind == PTX_TOKEN_DIRECTIVE)
        read_tuning(parser, &draft);
    draft.is_defined = !ptx_accept(tokens, ";");
    if (draft.is_defined)
        ptx_read_body(parser);
    draft.text = (Text){start, (size_t)(tokens->previous_end - start)};
    if (!function->is_defined)
        adopt(function, &draft);

    arena_free(&body.scratch);
    parser->body = NULL;
}

/* ".alias" name "," name ";" makes the first function a second name of the other. */
static void read_alias(PtxParser *parser) {
    PtxSymbol *alias = ptx_look_up(parser, ptx_take_kind(&parser->tokens, PTX_TOKEN_WORD));
    ptx_expect(&parser->tokens, ",");
    const PtxSymbol *target = ptx_look_up(parser, ptx_take_kind(&parser->tokens, PTX_TOKEN_WORD));
    if (alias == NULL || target == NULL || alias->function == NULL || target->function == NULL)
        ptx_fail(&parser->tokens, "two declared functions");
    else
        alias->function->aliased = target->function;
    ptx_expect(&parser->tokens, ";");
}

static const PtxFunction *without_alias(const PtxFunction *function) {
    return function && function->aliased ? function->aliased : function;
}

static void resolve_aliases(const PtxModule *module) {
    bool has_aliases = false;
    for (size_t i = 0; i < module->function_count; i++)
        has_aliases |= module->functions[i]->aliased != NULL;
    for (size_t i = 0; has_aliases && i < module->variable_count; i++) {
        PtxRelocation *relocations = module->variables[i]->relocations;
        for (size_t j = 0; j < module->variables[i]->relocation_count; j++)
            relocations[j].function = without_alias(relocations[j].function);
    }
    for (size_t i = 0; has_aliases && i < module->function_count; i++) {
        for (size_t j = 0; j < module->functions[i]->instruction_count; j++) {
            const PtxInstruction *instruction = &module->functions[i]->instructions[j];
            for (size_t k = 0; k < instruction->operand_count; k++)
                instruction->operands[k].function = without_alias(instruction->operands[k].function);
        }
    }
}

/* A directive that no semicolon ends: `count` tokens, then any more after commas. Gives the first. */
static Text skip_arguments(PtxTokens *tokens, int count) {
    Text first = tokens->text;
    for (int i = 0; i < count; i++)
        ptx_take(tokens);
    while (ptx_accept(tokens, ","))
        ptx_take(tokens);
    return first;
}

static void skip_section(PtxTokens *tokens) {
    while (tokens->kind != PTX_TOKEN_END && !ptx_at(tokens, "}"))
        ptx_take(tokens);
    ptx_expect(tokens, "}");
}

/* linkage? (function | declaration) */
static void read_definition(PtxParser *parser) {
    PtxTokens *tokens = &parser->tokens;
    const char *start = tokens->text.data;
    bool is_extern = ptx_accept(tokens, ".extern");
    if (ptx_at(tokens, ".visible") || ptx_at(tokens, ".weak") || ptx_at(tokens, ".common"))
        ptx_take(tokens);
    if (ptx_at(tokens, ".entry") || ptx_at(tokens, ".func"))
        read_function(parser, start);
    else if (ptx_at_declaration(parser))
        ptx_read_declaration(parser, start, is_extern);
    else
        ptx_fail(tokens, "a function or a variable");
}

static void read_module(PtxParser *parser) {
    PtxTokens *tokens = &parser->tokens;
    while (tokens->kind != PTX_TOKEN_END) {
        if (ptx_accept(tokens, ".target"))
            parser->module->target = arena_string(parser->arena, skip_arguments(tokens, 1));
        else if (ptx_accept(tokens, ".version") || ptx_accept(tokens, ".address_size"))
            skip_arguments(tokens, 1);
        else if (ptx_accept(tokens, ".file"))
            skip_arguments(tokens, 2);
        else if (ptx_accept(tokens, ".section"))
            skip_section(tokens);
        else if (ptx_accept(tokens, ".pragma"))
            ptx_skip_statement(parser);
        else if (ptx_accept(tokens, ".alias"))
            read_alias(parser);
        else if (!ptx_accept(tokens, ";"))
            read_definition(parser);
    }
}

const PtxModule *ptx_parse(Arena *arena, Text text, Error *error) {
    SCOPED_ARENA(scratch);
    PtxParser parser = {
        .tokens = ptx_tokens_of(text, error),
        .arena = arena,
        .scratch = &scratch,
        .module = ARENA_NEW(arena, PtxModule),
        .symbols.arena = &scratch,
        .mnemonics.arena = &scratch,
        .source_files.arena = &scratch,
        .locations.arena = &scratch,
    };
    parser.module->target = "";
    ptx_find_source_files(&parser);
    read_module(&parser);
    buffer_free(&parser.operands);
    buffer_free(&parser.instructions);
    if (parser.tokens.failed)
        return NULL;
    resolve_aliases(parser.module);
    return parser.module;
}
