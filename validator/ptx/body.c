/* A function's statements: blocks, labels and instructions. */
#include <string.h>

#include "validator/ptx/parser.h"

void ptx_skip_statement(PtxParser *parser) {
    while (parser->tokens.kind != PTX_TOKEN_END && !ptx_at(&parser->tokens, ";"))
        ptx_take(&parser->tokens);
    ptx_expect(&parser->tokens, ";");
}

/* Modifiers may stand apart from their opcode, as in "ld .global .f32". */
static Text read_spaced_modifiers(PtxParser *parser, Text opcode) {
    SCOPED_BUFFER(joined);
    buffer_append(&joined, opcode);
    while (parser->tokens.kind == PTX_TOKEN_DIRECTIVE)
        buffer_append(&joined, ptx_take(&parser->tokens));
    return arena_text(parser->scratch, buffer_text(&joined));
}

/* An instruction with only its mnemonic and that mnemonic's parts. */
static PtxInstruction instruction_named(PtxParser *parser, Text mnemonic) {
    PtxInstruction *named = table_get(&parser->mnemonics, 0, mnemonic);
    if (named)
        return *named;
    named = ARENA_NEW(parser->scratch, PtxInstruction);
    char *parts = arena_string(parser->arena, mnemonic);
    named->mnemonic = arena_string(parser->arena, mnemonic);
    named->opcode = strsep(&parts, ".");
    while (parts)
        *ARENA_PUSH(parser->arena, named->modifiers, named->modifier_count) = strsep(&parts, ".");
    table_set(&parser->mnemonics, 0, mnemonic, named);
    return *named;
}

/* mnemonic operands ";" */
static void read_instruction(PtxParser *parser, Text mnemonic, const PtxOperand *guard) {
    if (parser->tokens.kind == PTX_TOKEN_DIRECTIVE)
        mnemonic = read_spaced_modifiers(parser, mnemonic);
    PtxInstruction instruction = instruction_named(parser, mnemonic);
    PtxOperand operands = ptx_read_operands(parser, ";", strcmp(instruction.opcode, "call") == 0);
    instruction.guard = guard;
    instruction.operands = operands.items;
    instruction.operand_count = operands.item_count;
    instruction.line = parser->body->line;
    memcpy(buffer_extend(&parser->instructions, sizeof instruction), &instruction, sizeof instruction);
    parser->body->function->instruction_count++;
}

/* "@" "!"? register instruction */
static void read_guarded(PtxParser *parser) {
    PtxOperand *guard = ARENA_NEW(parser->arena, PtxOperand);
    *guard = ptx_read_operand(parser, false);
    if (guard->kind != PTX_REGISTER || parser->body->function->registers[guard->index].bits != 1)
        ptx_fail(&parser->tokens, "a declared predicate");
    read_instruction(parser, ptx_take_kind(&parser->tokens, PTX_TOKEN_WORD), guard);
}

/* name ":" (".branchtargets" labels ";" | (".callprototype" | ".calltargets") ... ";")? */
static void read_label(PtxParser *parser, Text name) {
    PtxTokens *tokens = &parser->tokens;
    PtxBody *body = parser->body;
    if (ptx_accept(tokens, ".callprototype") || ptx_accept(tokens, ".calltargets")) {
        ptx_skip_statement(parser);
        return;
    }
    PtxOperand *meaning = ARENA_NEW(&body->scratch, PtxOperand);
    if (ptx_accept(tokens, ".branchtargets"))
        *meaning = ptx_read_operands(parser, ";", false);
    else
        *meaning = (PtxOperand){.kind = PTX_LABEL, .index = body->function->instruction_count};
    table_set(&body->labels, body->scope, name, meaning);
}

static void read_directive(PtxParser *parser) {
    PtxTokens *tokens = &parser->tokens;
    const char *start = tokens->text.data;
    if (ptx_at(tokens, ".loc")) {
        ptx_read_location(parser);
    } else if (ptx_accept(tokens, ".pragma")) {
        ptx_skip_statement(parser);
    } else {
        bool is_extern = ptx_accept(tokens, ".extern");
        if (!ptx_at_declaration(parser))
            ptx_fail(tokens, "a declaration");
        ptx_read_declaration(parser, start, is_extern);
    }
}

/* statement* "}" */
static void read_block(PtxParser *parser) {
    PtxTokens *tokens = &parser->tokens;
    ptx_descend(parser);
    while (!tokens->failed && !ptx_accept(tokens, "}")) {
        if (tokens->kind == PTX_TOKEN_DIRECTIVE) {
            read_directive(parser);
        } else if (ptx_accept(tokens, "@")) {
            read_guarded(parser);
        } else if (ptx_accept(tokens, "{")) {
            ptx_open_scope(parser->body);
            read_block(parser);
            ptx_close_scope(parser->body);
        } else if (!ptx_accept(tokens, ";")) {
            Text word = ptx_take_kind(tokens, PTX_TOKEN_WORD);
            if (ptx_accept(tokens, ":"))
                read_label(parser, word);
            else
                read_instruction(parser, word, NULL);
        }
    }
    parser->depth--;
}

/* What a PTX_NAME stands for, seen from the scope in which it was written. */
static PtxOperand *find_label(const PtxBody *body, const PtxOperand *operand) {
    if (operand->kind != PTX_NAME)
        return NULL;
    for (size_t scope = operand->index; scope != PTX_MODULE_SCOPE; scope = body->parents[scope]) {
        PtxOperand *meaning = table_get(&body->labels, scope, text_of(operand->name));
        if (meaning)
            return meaning;
    }
    return NULL;
}

static void resolve_label(const PtxBody *body, PtxOperand *operand) {
    PtxOperand *meaning = find_label(body, operand);
    if (meaning == NULL)
        return;
    /* The users of a list share its items, which are resolved once: `index` counts those that are. */
    for (; meaning->kind == PTX_LIST && meaning->index < meaning->item_count; meaning->index++) {
        const PtxOperand *target = find_label(body, &meaning->items[meaning->index]);
        if (target && target->kind == PTX_LABEL)
            meaning->items[meaning->index] = *target;
    }
    *operand = *meaning;
}

void ptx_read_body(PtxParser *parser) {
    PtxFunction *function = parser->body->function;
    buffer_truncate(&parser->instructions, 0);
    ptx_expect(&parser->tokens, "{");
    read_block(parser);
    function->instructions = ARENA_ARRAY(parser->arena, PtxInstruction, function->instruction_count);
    memcpy(function->instructions, buffer_text(&parser->instructions).data, parser->instructions.size);
    for (size_t i = 0; i < function->instruction_count; i++)
        for (size_t j = 0; j < function->instructions[i].operand_count; j++)
            resolve_label(parser->body, &function->instructions[i].operands[j]);
}
