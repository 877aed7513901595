#include "validator/simt/decode/decoder.h"

#include <stdlib.h>
#include <string.h>

#include "validator/simt/instructions/instructions.h"

enum {
    CONSTANT_TABLE_BITS = 10,
    FEWEST_SLOTS = 3,
};

const Type TYPE_PREDICATE = {1, 'p'}, TYPE_U32 = {32, 'u'}, TYPE_U64 = {64, 'u'};

bool has_modifier(const Decoder *decoder, const char *modifier) {
    return ptx_has_modifier(decoder->instruction, modifier);
}

int find_modifier(const Decoder *decoder, const char *const *names, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (has_modifier(decoder, names[i]))
            return (int)i;
    return -1;
}

Type type_named(const char *name) {
    if (strcmp(name, "pred") == 0)
        return TYPE_PREDICATE;
    if (strcmp(name, "bf16") == 0)
        return (Type){16, 'f'};
    if (strcmp(name, "f16x2") == 0 || strcmp(name, "bf16x2") == 0)
        return (Type){32, 'f'};
    if (name[0] == '\0' || strchr("busf", name[0]) == NULL)
        return (Type){0};
    char *end;
    long bits = strtol(name + 1, &end, 10);
    bool is_type = *end == '\0' && (bits == 8 || bits == 16 || bits == 32 || bits == 64);
    return is_type ? (Type){(uint8_t)bits, name[0]} : (Type){0};
}

Type instruction_type(const PtxInstruction *instruction) {
    for (size_t i = instruction->modifier_count; i-- > 0;) {
        Type type = type_named(instruction->modifiers[i]);
        if (type.bits != 0)
            return type;
    }
    return (Type){0};
}

PtxSpace instruction_space(const PtxInstruction *instruction) {
    static const char *const names[] = {[PTX_GLOBAL] = "global",
                                        [PTX_CONST] = "const",
                                        [PTX_SHARED] = "shared",
                                        [PTX_LOCAL] = "local",
                                        [PTX_PARAM] = "param"};
    for (size_t i = 0; i < instruction->modifier_count; i++) {
        const char *modifier = instruction->modifiers[i];
        for (PtxSpace space = PTX_GLOBAL; space <= PTX_PARAM; space++)
            if (text_is((Text){modifier, strcspn(modifier, ":")}, names[space]))
                return space;
    }
    return PTX_GENERIC;
}

int instruction_elements(const PtxInstruction *instruction) {
    for (size_t i = 0; i < instruction->modifier_count; i++) {
        const char *modifier = instruction->modifiers[i];
        if (modifier[0] == 'v' && modifier[1] >= '2' && modifier[1] <= '8')
            return modifier[1] - '0';
    }
    return 1;
}

static bool is_listed(const char *list, const char *modifier) {
    while (*list != '\0') {
        size_t length = strcspn(list, " *");
        if (strncmp(list, modifier, length) == 0 && (list[length] == '*' || modifier[length] == '\0'))
            return true;
        list += length + strspn(list + length, " *");
    }
    return false;
}

static bool has_known_form(const InstructionKind *kind, const PtxInstruction *instruction) {
    for (size_t i = 0; i < instruction->modifier_count; i++) {
        const char *modifier = instruction->modifiers[i];
        if (type_named(modifier).bits == 0 && !is_listed(kind->modifiers, modifier))
            return false;
    }
    return instruction->operand_count >= kind->fewest_operands;
}

static uint8_t layout_of(int bits) {
    if (bits == 1)
        return 1;
    return bits <= 32 ? 32 : 64;
}

static bool append_input(Decoder *decoder, Op *op, Slot slot) {
    if (op->input_count == MOST_OPERANDS)
        return false;
    decoder->inputs[op->input_count++] = slot;
    return true;
}

/* A constant that loses its place in the table is merely stored twice. */
bool add_constant(Decoder *decoder, Op *op, uint64_t value, int bits) {
    Constant wanted = {value, layout_of(bits)};
    uint64_t hash = (value + wanted.bits) * UINT64_C(0x9E3779B97F4A7C15);
    uint32_t *entry = &decoder->constant_table[hash >> (64 - CONSTANT_TABLE_BITS)];
    const Constant *known = *entry ? &decoder->constants[*entry - 1] : NULL;
    if (known == NULL || known->value != value || known->bits != wanted.bits) {
        *ARENA_PUSH(decoder->scratch, decoder->constants, decoder->constant_count) = wanted;
        *entry = (uint32_t)decoder->constant_count;
    }
    return append_input(decoder, op, (Slot){.index = *entry - 1, .bank = BANK_CONSTANT, .bits = wanted.bits});
}

/* The carry flag, which a NULL operand stands for, is one more register. */
static bool register_slot(const Decoder *decoder, const PtxOperand *operand, Slot *slot) {
    const PtxFunction *function = decoder->function;
    int bits = operand ? function->registers[operand->index].bits : 1;
    *slot = (Slot){
        .index = (uint32_t)(operand ? operand->index : function->register_count),
        .bank = BANK_FRAME,
        .bits = layout_of(bits),
        .negated = operand && operand->negated,
    };
    return bits <= 64;
}

static bool is_pair(const Decoder *decoder, const PtxOperand *operand) {
    return operand && operand->kind == PTX_REGISTER &&
           decoder->function->registers[operand->index].bits == 128 && has_modifier(decoder, "b128");
}

static Slot half_of_pair(const Decoder *decoder, const PtxOperand *operand, size_t half) {
    size_t index = operand->index + half * (decoder->function->register_count + 1);
    return (Slot){.index = (uint32_t)index, .bank = BANK_FRAME, .bits = 64};
}

static bool has_short_addresses(const Decoder *decoder, PtxSpace space) {
    return space == PTX_SHARED || (!decoder->program->is_host && short_window(space) != 0);
}

static bool add_variable(Decoder *decoder, Op *op, const PtxOperand *operand, int bits) {
    const PtxVariable *variable = operand->variable;
    uint64_t place = simt_variable_address(decoder->program, variable) + (uint64_t)operand->offset;
    bool is_call_parameter = variable->space == PTX_PARAM && variable_is_in_frame(variable);
    if (bits < 64 && (!has_short_addresses(decoder, variable->space) || is_call_parameter))
        return false;
    if (!variable_is_in_frame(variable))
        return add_constant(decoder, op, bits < 64 ? (uint32_t)place : place, bits);
    return place <= UINT32_MAX &&
           append_input(decoder, op, (Slot){.index = (uint32_t)place, .bank = BANK_STACK, .bits = 64});
}

static bool add_scalar_input(Decoder *decoder, Op *op, const PtxOperand *operand, Type type) {
    Slot slot;
    switch (operand ? operand->kind : PTX_REGISTER) {
    case PTX_REGISTER:
        return register_slot(decoder, operand, &slot) && append_input(decoder, op, slot);
    case PTX_SPECIAL:
        return special_slot(operand->name, &slot) && append_input(decoder, op, slot);
    case PTX_INTEGER:
    case PTX_FLOAT32:
    case PTX_FLOAT64:
        return add_constant(decoder, op, ptx_constant_bits(operand, type.kind == 'f', type.bits), type.bits);
    case PTX_VARIABLE:
        return add_variable(decoder, op, operand, type.bits);
    case PTX_FUNCTION:
        return add_constant(decoder, op, function_address(operand->function), type.bits);
    default:
        return false;
    }
}

bool add_input(Decoder *decoder, Op *op, const PtxOperand *operand, Type type) {
    if (is_pair(decoder, operand))
        return append_input(decoder, op, half_of_pair(decoder, operand, 0)) &&
               append_input(decoder, op, half_of_pair(decoder, operand, 1));
    if (operand == NULL || operand->kind != PTX_VECTOR)
        return add_scalar_input(decoder, op, operand, type);
    for (size_t i = 0; i < operand->item_count; i++)
        if (!add_scalar_input(decoder, op, &operand->items[i], type))
            return false;
    return true;
}

static bool add_scalar_output(Decoder *decoder, Op *op, const PtxOperand *operand) {
    if (op->output_count == MOST_OPERANDS)
        return false;
    Slot *slot = &decoder->outputs[op->output_count++];
    if (operand == NULL || operand->kind == PTX_REGISTER)
        return register_slot(decoder, operand, slot);
    *slot = (Slot){.index = SINK_ROW, .bank = BANK_SCRATCH, .bits = 64};
    return operand->kind == PTX_SINK;
}

bool add_output(Decoder *decoder, Op *op, const PtxOperand *operand) {
    if (is_pair(decoder, operand) && op->output_count == 0) {
        for (; op->output_count < 2; op->output_count++)
            decoder->outputs[op->output_count] = half_of_pair(decoder, operand, op->output_count);
        return true;
    }
    if (operand == NULL || (operand->kind != PTX_VECTOR && operand->kind != PTX_PAIR))
        return add_scalar_output(decoder, op, operand);
    for (size_t i = 0; i < operand->item_count; i++)
        if (!add_scalar_output(decoder, op, &operand->items[i]))
            return false;
    return true;
}

bool add_address(Decoder *decoder, Op *op, const PtxOperand *operand, PtxSpace space, int64_t *offset) {
    if (operand->kind != PTX_ADDRESS || operand->item_count != 1)
        return false;
    const PtxOperand *base = &operand->items[0];
    *offset = operand->offset;
    if (base->kind == PTX_VARIABLE && base->variable->space == PTX_SHARED && space == PTX_GENERIC)
        *offset = (int64_t)((uint64_t)*offset + SHARED_WINDOW);
    if (!add_scalar_input(decoder, op, base, space == PTX_SHARED ? TYPE_U32 : TYPE_U64))
        return false;
    int bits = decoder->inputs[op->input_count - 1].bits;
    return bits == 64 || (bits == 32 && has_short_addresses(decoder, space));
}

/* Those past `count` are the sink, which is always safe to read. */
static Slot *keep_slots(Decoder *decoder, const Slot *slots, size_t count) {
    Slot *kept = ARENA_ARRAY(decoder->arena, Slot, count < FEWEST_SLOTS ? FEWEST_SLOTS : count);
    for (size_t i = count; i < FEWEST_SLOTS; i++)
        kept[i] = (Slot){.index = SINK_ROW, .bank = BANK_SCRATCH, .bits = 64};
    return memcpy(kept, slots, count * sizeof *slots);
}

static void decode_instruction(Decoder *decoder, Op *op, const PtxInstruction *instruction) {
    decoder->instruction = instruction;
    Op blank = {
        .instruction = instruction, .line = instruction->line, .is_guarded = instruction->guard != NULL};
    if (blank.is_guarded)
        register_slot(decoder, instruction->guard, &blank.guard);
    *op = blank;
    const InstructionKind *kind = instruction_kind(instruction->opcode);
    if (kind)
        op->type = instruction_type(instruction);
    if (!(kind ? has_known_form(kind, instruction) && kind->decode(decoder, op)
               : decode_compute(decoder, op))) {
        *op = blank;
        op->run = run_unsupported;
    }
    op->outputs = keep_slots(decoder, decoder->outputs, op->output_count);
    op->inputs = keep_slots(decoder, decoder->inputs, op->input_count);
}

static const Row *make_constants(const Decoder *decoder) {
    Row *rows = program_new_rows(decoder->program, decoder->constant_count);
    for (size_t i = 0; i < decoder->constant_count; i++) {
        Constant constant = decoder->constants[i];
        if (constant.bits == 1)
            rows[i].predicate = constant.value ? ALL_LANES : 0;
        else
            row_fill(&rows[i], constant.bits, constant.value);
    }
    return rows;
}

Code *decode_function(SimtProgram *program, const PtxFunction *function) {
    static const PtxInstruction final_return = {.mnemonic = "ret", .opcode = "ret"};
    SCOPED_ARENA(scratch);
    Decoder decoder = {
        .program = program, .arena = &program->arena, .scratch = &scratch, .function = function};
    decoder.constant_table = ARENA_ARRAY(&scratch, uint32_t, 1 << CONSTANT_TABLE_BITS);
    Op *ops = ARENA_ARRAY(decoder.arena, Op, function->instruction_count + 1);
    const PtxInstruction *instructions = number_local_arrays(&decoder);
    for (size_t i = 0; i < function->instruction_count; i++)
        decode_instruction(&decoder, &ops[i], &instructions[i]);
    decode_instruction(&decoder, &ops[function->instruction_count], &final_return);

    Code *code = ARENA_NEW(decoder.arena, Code);
    code->function = function;
    code->frame_bytes = program->functions[function->index].frame_bytes;
    code->constants = make_constants(&decoder);
    cut_segments(&decoder, code, ops);
    find_repeated_bases(&decoder, code, ops);
    if (!program->is_host)
        classify_reads(&decoder, code, ops);
    allocate_registers(&decoder, code, ops);
    return code;
}
