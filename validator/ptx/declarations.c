/* Registers, variables and parameters, with their initial values. */
#include <string.h>

#include "validator/ptx/parser.h"

static const uint64_t MOST_VARIABLE_BYTES = 1ULL << 40;

static const struct {
    const char *directive;
    PtxSpace space;
} spaces[] = {
    {".reg", PTX_GENERIC}, {".param", PTX_PARAM},   {".global", PTX_GLOBAL},
    {".local", PTX_LOCAL}, {".shared", PTX_SHARED}, {".const", PTX_CONST},
};

static const struct {
    const char *directive;
    int bits;
} types[] = {
    {".b32", 32},  {".b64", 64},    {".pred", 1},    {".b8", 8},       {".b16", 16},        {".b128", 128},
    {".u8", 8},    {".u16", 16},    {".u32", 32},    {".u64", 64},     {".s8", 8},          {".s16", 16},
    {".s32", 32},  {".s64", 64},    {".f16", 16},    {".f16x2", 32},   {".f32", 32},        {".f64", 64},
    {".bf16", 16}, {".bf16x2", 32}, {".texref", 64}, {".surfref", 64}, {".samplerref", 64},
};

/* What comes before the names of a declaration. */
typedef struct {
    PtxSpace space; /* PTX_GENERIC for registers. */
    int bits, vector_size;
    bool is_float, is_extern, is_managed;
    uint64_t alignment;
} Specifiers;

static const PtxSpace *current_space(const PtxTokens *tokens) {
    for (size_t i = 0; i < COUNT_OF(spaces); i++)
        if (text_is(tokens->text, spaces[i].directive))
            return &spaces[i].space;
    return NULL;
}

bool ptx_at_declaration(const PtxParser *parser) {
    return current_space(&parser->tokens) != NULL;
}

static void read_type(PtxTokens *tokens, Specifiers *specifiers) {
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (ptx_accept(tokens, types[i].directive)) {
            specifiers->bits = types[i].bits;
            specifiers->is_float = types[i].directive[1] == 'f';
            return;
        }
    }
    ptx_fail(tokens, "a type");
}

/* ".ptr" space? (".align" integer)? describes what a parameter points to, not the parameter. */
static void skip_pointee(PtxParser *parser) {
    if (ptx_at_declaration(parser))
        ptx_take(&parser->tokens);
    if (ptx_accept(&parser->tokens, ".align"))
        ptx_read_integer(parser);
}

static void read_attributes(PtxTokens *tokens, Specifiers *specifiers) {
    int depth = 0;
    do {
        specifiers->is_managed |= ptx_at(tokens, ".managed");
        depth += ptx_at(tokens, "(") - ptx_at(tokens, ")");
        ptx_take(tokens);
    } while (depth > 0 && tokens->kind != PTX_TOKEN_END);
}

static Specifiers read_specifiers(PtxParser *parser) {
    PtxTokens *tokens = &parser->tokens;
    const PtxSpace *space = current_space(tokens);
    Specifiers specifiers = {.space = space ? *space : PTX_GENERIC, .vector_size = 1};
    ptx_take(tokens);
    while (tokens->kind == PTX_TOKEN_DIRECTIVE) {
        if (ptx_accept(tokens, ".align"))
            specifiers.alignment = ptx_read_integer(parser);
        else if (ptx_at(tokens, ".v2") || ptx_at(tokens, ".v4") || ptx_at(tokens, ".v8"))
            specifiers.vector_size = ptx_take(tokens).data[2] - '0';
        else if (ptx_accept(tokens, ".ptr"))
            skip_pointee(parser);
        else if (ptx_accept(tokens, ".attribute"))
            read_attributes(tokens, &specifiers);
        else
            read_type(tokens, &specifiers);
    }
    if (specifiers.bits == 0)
        ptx_fail(tokens, "a type");
    if (specifiers.alignment & (specifiers.alignment - 1) || specifiers.alignment > UINT32_MAX)
        ptx_fail(tokens, "an alignment that is a power of two");
    return specifiers;
}

/* name ("<" integer ">")? */
static void read_register(PtxParser *parser, const Specifiers *specifiers) {
    Text name = ptx_take_kind(&parser->tokens, PTX_TOKEN_WORD);
    PtxSymbol symbol = {
        .kind = PTX_SYMBOL_REGISTER, .bits = specifiers->bits, .vector_size = specifiers->vector_size};
    if (ptx_accept(&parser->tokens, "<")) {
        symbol.range_size = ptx_read_integer(parser);
        ptx_expect(&parser->tokens, ">");
    }
    ptx_declare(parser, name, symbol);
}

typedef struct {
    PtxVariable *variable;
    const Specifiers *specifiers;
    Buffer bytes;
    bool has_inner_lists;
} Initialiser;

/* ("generic" "(" name ")" | name) offset? */
static PtxRelocation read_address(PtxParser *parser) {
    PtxTokens *tokens = &parser->tokens;
    PtxRelocation address = {0};
    Text name = ptx_take_kind(tokens, PTX_TOKEN_WORD);
    if (text_is(name, "generic") && ptx_accept(tokens, "(")) {
        address.generic = true;
        name = ptx_take_kind(tokens, PTX_TOKEN_WORD);
        ptx_expect(tokens, ")");
    }
    const PtxSymbol *symbol = ptx_look_up(parser, name);
    if (symbol == NULL || symbol->kind == PTX_SYMBOL_REGISTER) {
        ptx_fail(tokens, "a declared variable or function");
        return address;
    }
    address.variable = symbol->variable;
    address.function = symbol->function;
    address.addend = ptx_read_offset(parser);
    return address;
}

static void relocate(PtxParser *parser, Initialiser *initialiser, PtxRelocation address) {
    PtxVariable *variable = initialiser->variable;
    address.offset = initialiser->bytes.size;
    *ARENA_PUSH(parser->arena, variable->relocations, variable->relocation_count) = address;
}

/* A packed structure holds an address as eight masked bytes, 0xFF(address) to 0xFF00000000000000(address).
 * The first stands for all of them. */
static uint64_t read_masked_byte(PtxParser *parser, Initialiser *initialiser, uint64_t mask) {
    uint64_t byte = 0;
    if (parser->tokens.kind == PTX_TOKEN_WORD) {
        PtxRelocation address = read_address(parser);
        if (mask == 0xFF)
            relocate(parser, initialiser, address);
    } else if (mask) {
        byte = (ptx_read_constant(parser).bits & mask) >> __builtin_ctzll(mask);
    }
    ptx_expect(&parser->tokens, ")");
    return byte;
}

static void read_element(PtxParser *parser, Initialiser *initialiser) {
    PtxTokens *tokens = &parser->tokens;
    const Specifiers *specifiers = initialiser->specifiers;
    uint64_t words[2] = {0};
    if (tokens->kind == PTX_TOKEN_WORD && !ptx_at(tokens, "WARP_SZ")) {
        if (specifiers->bits != 64)
            ptx_fail(tokens, "a 64-bit type for an address");
        relocate(parser, initialiser, read_address(parser));
    } else {
        PtxOperand constant = ptx_read_constant(parser);
        if (ptx_accept(tokens, "("))
            words[0] = read_masked_byte(parser, initialiser, constant.bits);
        else
            words[0] = ptx_constant_bits(&constant, specifiers->is_float, specifiers->bits);
    }
    buffer_append(&initialiser->bytes, (Text){(const char *)words, (size_t)(specifiers->bits + 7) / 8});
}

/* element | "{" (value ("," value)*)? "}" */
static void read_value(PtxParser *parser, Initialiser *initialiser) {
    PtxTokens *tokens = &parser->tokens;
    if (!ptx_accept(tokens, "{")) {
        read_element(parser, initialiser);
        return;
    }
    ptx_descend(parser);
    for (bool more = !ptx_at(tokens, "}"); more; more = ptx_accept(tokens, ",")) {
        initialiser->has_inner_lists |= ptx_at(tokens, "{");
        read_value(parser, initialiser);
    }
    ptx_expect(tokens, "}");
    parser->depth--;
}

static void read_initialiser(PtxParser *parser, PtxVariable *variable, const Specifiers *specifiers) {
    Initialiser initialiser = {variable, specifiers, {0}, false};
    read_value(parser, &initialiser);
    variable->initial = arena_text(parser->arena, buffer_text(&initialiser.bytes));
    buffer_free(&initialiser.bytes);
    if (variable->size == 0)
        variable->size = variable->initial.size;
    if (variable->initial.size > variable->size)
        ptx_fail(&parser->tokens, "no more values than the variable holds");
    if (initialiser.has_inner_lists && variable->initial.size < variable->size)
        ptx_fail(&parser->tokens, "every element of a nested initialiser");
    for (size_t i = 0; i < variable->relocation_count; i++)
        if (variable->relocations[i].offset + sizeof(uint64_t) > variable->initial.size)
            ptx_fail(&parser->tokens, "all eight bytes of an address");
}

/* ("[" constant? "]")* */
static uint64_t read_size(PtxParser *parser, uint64_t element_size) {
    uint64_t size = element_size;
    while (ptx_accept(&parser->tokens, "[")) {
        uint64_t count = ptx_at(&parser->tokens, "]") ? 0 : ptx_read_constant(parser).bits;
        if (__builtin_mul_overflow(size, count, &size) || size > MOST_VARIABLE_BYTES)
            ptx_fail(&parser->tokens, "a smaller array");
        ptx_expect(&parser->tokens, "]");
    }
    return size;
}

/* A module's variable may be declared extern before it is defined. */
static PtxVariable *variable_named(PtxParser *parser, Text name) {
    const PtxSymbol *earlier = parser->body ? NULL : ptx_look_up(parser, name);
    if (earlier && earlier->variable)
        return earlier->variable;
    PtxFunction *owner = parser->body ? parser->body->function : NULL;
    PtxVariable ***variables = owner ? &owner->variables : &parser->module->variables;
    size_t *count = owner ? &owner->variable_count : &parser->module->variable_count;
    PtxVariable *variable = ARENA_NEW(parser->arena, PtxVariable);
    *variable = (PtxVariable){.name = arena_string(parser->arena, name), .owner = owner, .index = *count};
    *ARENA_PUSH(parser->arena, *variables, *count) = variable;
    return variable;
}

/* name dimensions ("=" value)? */
static PtxVariable *read_variable(PtxParser *parser, const Specifiers *specifiers) {
    Text name = ptx_take_kind(&parser->tokens, PTX_TOKEN_WORD);
    size_t element_size = (size_t)(specifiers->bits + 7) / 8 * (size_t)specifiers->vector_size;
    PtxVariable *variable = variable_named(parser, name);
    variable->space = specifiers->space;
    variable->is_extern = specifiers->is_extern;
    variable->is_managed = specifiers->is_managed;
    variable->size = read_size(parser, element_size);
    variable->alignment = specifiers->alignment > element_size ? specifiers->alignment : element_size;
    variable->initial = (Text){0};
    variable->relocation_count = 0;
    ptx_declare(parser, name,
                (PtxSymbol){.kind = PTX_SYMBOL_VARIABLE, .element_size = element_size, .variable = variable});
    if (ptx_accept(&parser->tokens, "="))
        read_initialiser(parser, variable, specifiers);
    return variable;
}

static Text text_since(const PtxParser *parser, const char *start) {
    return (Text){start, (size_t)(parser->tokens.previous_end - start)};
}

/* specifiers declarator ("," declarator)* ";" */
void ptx_read_declaration(PtxParser *parser, const char *start, bool is_extern) {
    Specifiers specifiers = read_specifiers(parser);
    specifiers.is_extern = is_extern;
    if (specifiers.space == PTX_GENERIC && parser->body == NULL)
        ptx_fail(&parser->tokens, "a function around a register");
    PtxVariable **variables = NULL;
    size_t count = 0;
    do {
        if (specifiers.space == PTX_GENERIC)
            read_register(parser, &specifiers);
        else
            *ARENA_PUSH(parser->scratch, variables, count) = read_variable(parser, &specifiers);
    } while (ptx_accept(&parser->tokens, ","));
    ptx_expect(&parser->tokens, ";");
    for (size_t i = 0; i < count; i++)
        variables[i]->text = text_since(parser, start);
}

PtxVariable *ptx_read_parameter(PtxParser *parser) {
    const char *start = parser->tokens.text.data;
    if (!ptx_at(&parser->tokens, ".param"))
        ptx_fail(&parser->tokens, ".param");
    Specifiers specifiers = read_specifiers(parser);
    PtxVariable *parameter = read_variable(parser, &specifiers);
    parameter->text = text_since(parser, start);
    return parameter;
}
