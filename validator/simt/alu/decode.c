/* From an instruction to its row of the table, and from its operands to an AluOp's. */
#include "validator/simt/alu/forms.h"

const AluForm *const alu_sections[] = {
    alu_move_forms, alu_integer_forms,    alu_bit_forms,   alu_comparison_forms, alu_float_forms,
    alu_half_forms, alu_conversion_forms, alu_video_forms, alu_matrix_forms,     NULL,
};

static const AluType *integer_type(bool is_signed, int bits) {
    static const char *const names[2][4] = {{"b8", "u16", "u32", "u64"}, {"s8", "s16", "s32", "s64"}};
    return alu_type_named(text_of(names[is_signed][__builtin_ctz((unsigned)bits) - 3]));
}

static const AluType *type_of_letter(const AluMode *mode, char letter) {
    const AluType *first = mode->types[0];
    switch (letter) {
    case 'T':
        return first;
    case 'S':
        return mode->types[1];
    case 'R':
        return mode->types[2];
    case 'W':
        return integer_type(first->kind == ALU_TYPE_SIGNED, 2 * first->bits);
    case 'H':
        return integer_type(false, first->bits / 2);
    case 'Q':
        return integer_type(false, first->bits / 4);
    case 'p':
    case 'c':
        return alu_type_named(text_of("pred"));
    case 'f':
        return alu_type_named(text_of("f32"));
    case 'd':
        return alu_type_named(text_of("f64"));
    default:
        return integer_type(false, letter == 'h' ? 16 : 32);
    }
}

bool alu_next_slot(const AluMode *mode, const char **at, AluSlot *slot) {
    const char *next = *at + strspn(*at, " =");
    if (*next == '\0')
        return false;
    *slot = (AluSlot){.is_output = strchr(next, '=') != NULL};
    if (*next >= '1' && *next <= '9')
        slot->vector_size = (size_t)(*next++ - '0');
    slot->letter = *next++;
    slot->type = type_of_letter(mode, slot->letter);
    slot->is_pair = *next == '|';
    *at = next + (slot->is_pair ? 2 : 0);
    return true;
}

/* The operands of one attempt to fit a row. */
typedef struct {
    const PtxFunction *function;
    AluMode *mode;
    AluOperand outputs[ALU_MOST_OUTPUTS], inputs[ALU_MOST_INPUTS];
    size_t output_count, input_count;
} Binding;

static int row_bits(int bits) {
    return bits == 1 ? 1 : bits <= 32 ? 32 : 64;
}

static bool register_fits(const Binding *binding, const PtxOperand *operand, const AluType *type) {
    int bits = binding->function->registers[operand->index].bits;
    return bits <= 64 && (bits == 1) == (type->bits == 1) && (bits == 1 || !operand->negated);
}

static bool bind_output(Binding *binding, const PtxOperand *operand, const AluType *type) {
    int bits = row_bits(type->bits);
    if (operand && operand->kind != PTX_SINK) {
        if (operand->kind != PTX_REGISTER || operand->negated || !register_fits(binding, operand, type))
            return false;
        /* A cvt extends its result to a wider register, which only a function of one lane does. */
        if (binding->function->registers[operand->index].bits > bits) {
            bits = 64;
            if (binding->mode->form->lane == NULL)
                return false;
        }
    }
    binding->mode->output_types[binding->output_count] = type;
    binding->outputs[binding->output_count++] = (AluOperand){operand, bits, 0};
    return true;
}

static bool bind_input(Binding *binding, const PtxOperand *operand, const AluType *type) {
    AluOperand input = {operand, row_bits(type->bits), 0};
    switch (operand ? operand->kind : PTX_SPECIAL) {
    case PTX_REGISTER:
        if (!register_fits(binding, operand, type))
            return false;
        break;
    case PTX_INTEGER:
    case PTX_FLOAT32:
    case PTX_FLOAT64:
        input.constant = ptx_constant_bits(operand, type->format && type->elements == 1, type->bits);
        if (type->bits == 1)
            input.constant = input.constant ? UINT32_MAX : 0;
        break;
    case PTX_SPECIAL:
    case PTX_VARIABLE:
    case PTX_FUNCTION:
        break;
    default:
        return false;
    }
    if (binding->input_count < ALU_LANE_INPUTS)
        binding->mode->negations[binding->input_count] = operand && operand->negated ? UINT32_MAX : 0;
    binding->mode->input_types[binding->input_count] = type;
    binding->inputs[binding->input_count++] = input;
    return true;
}

static bool bind_slot(Binding *binding, const AluSlot *slot, const PtxOperand *operand) {
    bool (*bind)(Binding *, const PtxOperand *, const AluType *) = slot->is_output ? bind_output : bind_input;
    if (operand == NULL)
        return bind(binding, NULL, slot->type);
    size_t count = slot->is_pair ? 2 : slot->vector_size;
    bool is_compound = operand->kind == (slot->is_pair ? PTX_PAIR : PTX_VECTOR);
    if (!is_compound)
        return count <= 1 && bind(binding, operand, slot->type);
    if (operand->item_count != (count ? count : 1))
        return false;
    for (size_t i = 0; i < operand->item_count; i++)
        if (!bind(binding, &operand->items[i], slot->type))
            return false;
    return true;
}

static bool bind_operands(Binding *binding, const PtxInstruction *instruction) {
    size_t used = 0;
    AluSlot slot;
    binding->output_count = binding->input_count = 0;
    for (const char *at = binding->mode->form->operands; alu_next_slot(binding->mode, &at, &slot);) {
        bool is_written = slot.letter != 'c';
        if (is_written && used == instruction->operand_count)
            return false;
        if (!bind_slot(binding, &slot, is_written ? &instruction->operands[used++] : NULL))
            return false;
    }
    return used == instruction->operand_count;
}

static bool find_form(Binding *binding, const PtxInstruction *instruction) {
    const char *opcode = instruction->opcode;
    for (const AluForm *const *section = alu_sections; *section; section++) {
        for (const AluForm *form = *section; form->opcode; form++) {
            if (form->opcode[0] != opcode[0] || strcmp(form->opcode, opcode) != 0)
                continue;
            binding->mode->form = form;
            if (alu_modifiers_fit(form, instruction) && bind_operands(binding, instruction))
                return true;
        }
    }
    return false;
}

static AluClass unit_of_type(const AluType *type) {
    if (type->kind != ALU_TYPE_FLOAT)
        return ALU_INTEGER;
    return type->format == &FLOAT_F64 ? ALU_FLOAT64 : type->format == &FLOAT_F32 ? ALU_FLOAT32 : ALU_FLOAT16;
}

static void set_cost(AluOp *op, const AluMode *mode) {
    AluCost cost = mode->form->cost;
    op->unit = cost == COST_MOVE      ? ALU_MOVE
               : cost == COST_SPECIAL ? ALU_SPECIAL
               : cost == COST_CONVERT ? ALU_CONVERT
               : cost == COST_TENSOR  ? ALU_TENSOR
                                      : unit_of_type(mode->input_types[0]);
    if (mode->types[0]->kind == ALU_TYPE_FLOAT) {
        uint32_t flops = cost == COST_TWO_FLOPS ? 2 : cost == COST_ONE_FLOP || cost == COST_SPECIAL;
        op->flops = flops * (uint32_t)mode->types[0]->elements;
    }
}

/* The flow of a selection is defined by a predicate that is not negated. */
static void set_selection_flow(AluOp *op, const AluMode *mode) {
    op->flow = ALU_FLOW_SELECT;
    if (mode->negations[2]) {
        AluOperand first = op->inputs[0];
        op->inputs[0] = op->inputs[1];
        op->inputs[1] = first;
    }
}

static AluOperand *copy_operands(Arena *arena, const AluOperand *operands, size_t count) {
    return memcpy(ARENA_ARRAY(arena, AluOperand, count), operands, count * sizeof *operands);
}

bool alu_decode(Arena *arena, const PtxFunction *function, const PtxInstruction *instruction, AluOp *op) {
    AluMode draft = {0};
    Binding binding = {.function = function, .mode = &draft};
    alu_read_modifiers(instruction, &draft);
    if (draft.type_count == 0 || !find_form(&binding, instruction))
        return false;
    AluMode *mode = ARENA_NEW(arena, AluMode);
    *mode = draft;
    *op = (AluOp){
        .outputs = copy_operands(arena, binding.outputs, binding.output_count),
        .inputs = copy_operands(arena, binding.inputs, binding.input_count),
        .output_count = binding.output_count,
        .input_count = binding.input_count,
        .detail = mode,
    };
    set_cost(op, mode);
    if (strcmp(instruction->opcode, "selp") == 0)
        set_selection_flow(op, mode);
    if (mode->form->cost == COST_TENSOR || strcmp(instruction->opcode, "movmatrix") == 0)
        op->flow = ALU_FLOW_WARP;
    if (mode->form->cost == COST_TENSOR)
        alu_plan_product(arena, instruction, op, mode);
    alu_choose_function(op, mode);
    return true;
}
