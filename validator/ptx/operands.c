/* Operands, with their names resolved. */
#include <string.h>

#include "validator/ptx/parser.h"

static PtxOperand compound(PtxParser *parser, PtxOperandKind kind, const void *items, size_t count) {
    PtxOperand operand = {.kind = kind, .item_count = count};
    operand.items = ARENA_ARRAY(parser->arena, PtxOperand, count);
    if (count > 0)
        memcpy(operand.items, items, count * sizeof(PtxOperand));
    return operand;
}

static void push(PtxParser *parser, PtxOperand operand) {
    memcpy(buffer_extend(&parser->operands, sizeof operand), &operand, sizeof operand);
}

/* Takes the operands that were pushed since the stack had `base` bytes. */
static PtxOperand pop_compound(PtxParser *parser, PtxOperandKind kind, size_t base) {
    Text pushed = text_slice(buffer_text(&parser->operands), base, parser->operands.size);
    PtxOperand operand = compound(parser, kind, pushed.data, pushed.size / sizeof(PtxOperand));
    buffer_truncate(&parser->operands, base);
    return operand;
}

static PtxOperand other_name(PtxParser *parser, Text name) {
    return (PtxOperand){
        .kind = PTX_NAME, .name = arena_string(parser->arena, name), .index = parser->body->scope};
}

static PtxOperand register_element(PtxParser *parser, PtxSymbol *symbol, Text name, size_t element) {
    PtxFunction *function = parser->body->function;
    if (!symbol->is_used) {
        PtxRegister added = {arena_string(parser->arena, name), symbol->bits};
        symbol->is_used = true;
        symbol->register_index = function->register_count;
        for (int i = 0; i < symbol->vector_size; i++)
            *ARENA_PUSH(parser->arena, function->registers, function->register_count) = added;
    }
    return (PtxOperand){.kind = PTX_REGISTER, .index = symbol->register_index + element};
}

static PtxOperand whole_register(PtxParser *parser, PtxSymbol *symbol, Text name) {
    if (symbol->vector_size == 1)
        return register_element(parser, symbol, name, 0);
    size_t base = parser->operands.size;
    for (int i = 0; i < symbol->vector_size; i++)
        push(parser, register_element(parser, symbol, name, (size_t)i));
    return pop_compound(parser, PTX_VECTOR, base);
}

/* An element of a vector register, a special register, or a name that is not declared yet. */
static PtxOperand undeclared(PtxParser *parser, Text name) {
    static const char selectors[] = "xyzwrgba";
    const char *dot = memchr(name.data, '.', name.size);
    Text stem = {name.data, dot ? (size_t)(dot - name.data) : name.size};
    PtxSymbol *symbol = dot ? ptx_look_up(parser, stem) : NULL;
    const char *selector = symbol && name.size == stem.size + 2 ? strchr(selectors, dot[1]) : NULL;
    if (selector && symbol->kind == PTX_SYMBOL_REGISTER && (selector - selectors) % 4 < symbol->vector_size)
        return register_element(parser, symbol, stem, (size_t)(selector - selectors) % 4);
    PtxOperand operand = other_name(parser, name);
    if (symbol == NULL && text_starts_with(name, "%"))
        operand.kind = PTX_SPECIAL;
    return operand;
}

static PtxOperand read_name(PtxParser *parser) {
    Text name = ptx_take_kind(&parser->tokens, PTX_TOKEN_WORD);
    if (name.size == 1 && name.data[0] == '_')
        return (PtxOperand){.kind = PTX_SINK};
    PtxSymbol *symbol = ptx_look_up(parser, name);
    if (symbol == NULL)
        return undeclared(parser, name);
    if (symbol->kind == PTX_SYMBOL_REGISTER)
        return whole_register(parser, symbol, name);
    if (symbol->kind == PTX_SYMBOL_FUNCTION)
        return (PtxOperand){.kind = PTX_FUNCTION, .function = symbol->function};
    PtxOperand operand = {.kind = PTX_VARIABLE, .variable = symbol->variable};
    if (ptx_accept(&parser->tokens, "[")) {
        operand.offset = (int64_t)(ptx_read_constant(parser).bits * symbol->element_size);
        ptx_expect(&parser->tokens, "]");
    }
    return operand;
}

static bool at_name(const PtxTokens *tokens) {
    return tokens->kind == PTX_TOKEN_WORD && !ptx_at(tokens, "WARP_SZ");
}

static bool name_follows(const PtxTokens *tokens) {
    PtxTokens ahead = *tokens;
    ptx_take(&ahead);
    return at_name(&ahead);
}

/* "[" (name offset? | constant) ("," operand)* "]" */
static PtxOperand read_address(PtxParser *parser) {
    PtxTokens *tokens = &parser->tokens;
    size_t base = parser->operands.size;
    push(parser, at_name(tokens) ? read_name(parser) : ptx_read_constant(parser));
    int64_t offset = ptx_read_offset(parser);
    while (ptx_accept(tokens, ",")) {
        PtxOperand further = ptx_read_operand(parser, false);
        if (further.kind != PTX_VECTOR)
            push(parser, further);
        for (size_t i = 0; further.kind == PTX_VECTOR && i < further.item_count; i++)
            push(parser, further.items[i]);
    }
    ptx_expect(tokens, "]");
    ptx_accept(tokens, ".unified");
    PtxOperand address = pop_compound(parser, PTX_ADDRESS, base);
    address.offset = offset;
    return address;
}

/* A register with a sign or an offset has no kind of its own. As a PTX_NAME no reader mistakes it. */
static PtxOperand read_named_operand(PtxParser *parser) {
    PtxTokens *tokens = &parser->tokens;
    const char *start = tokens->text.data;
    bool has_sign = ptx_accept(tokens, "-");
    bool negated = ptx_accept(tokens, "!");
    PtxOperand operand = read_name(parser);
    int64_t offset = ptx_read_offset(parser);
    if (has_sign || (offset != 0 && operand.kind != PTX_VARIABLE))
        return other_name(parser, (Text){start, (size_t)(tokens->previous_end - start)});
    operand.offset = (int64_t)((uint64_t)operand.offset + (uint64_t)offset);
    operand.negated = negated;
    return operand;
}

static PtxOperand read_single(PtxParser *parser, bool in_call) {
    PtxTokens *tokens = &parser->tokens;
    if (at_name(tokens) || ((ptx_at(tokens, "!") || ptx_at(tokens, "-")) && name_follows(tokens)))
        return read_named_operand(parser);
    if (ptx_accept(tokens, "["))
        return read_address(parser);
    if (in_call && ptx_accept(tokens, "("))
        return ptx_read_operands(parser, ")", false);
    if (!ptx_accept(tokens, "{"))
        return ptx_read_constant(parser);
    PtxOperand vector = ptx_read_operands(parser, "}", false);
    vector.kind = PTX_VECTOR;
    return vector;
}

/* single ("|" name)? */
PtxOperand ptx_read_operand(PtxParser *parser, bool in_call) {
    ptx_descend(parser);
    PtxOperand operand = read_single(parser, in_call);
    parser->depth--;
    if (!ptx_accept(&parser->tokens, "|"))
        return operand;
    PtxOperand pair[] = {operand, read_name(parser)};
    return compound(parser, PTX_PAIR, pair, COUNT_OF(pair));
}

/* (operand ("," operand)*)? closer */
PtxOperand ptx_read_operands(PtxParser *parser, const char *closer, bool in_call) {
    PtxTokens *tokens = &parser->tokens;
    size_t base = parser->operands.size;
    for (bool more = !ptx_at(tokens, closer); more; more = ptx_accept(tokens, ","))
        push(parser, ptx_read_operand(parser, in_call));
    ptx_expect(tokens, closer);
    return pop_compound(parser, PTX_LIST, base);
}
